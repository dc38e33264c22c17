"""With no sandbox on the system, only the house's bots and the user's own run unasked."""

import shutil
from contextlib import closing

import pytest

from arena.cli.hints import HINTS
from arena.errors import ArenaError
from arena.play import lookup
from arena.play.own_bots import OwnBots
from arena.store.workspace import Workspace
from arena.support.files import windows_problem


class User:
    """Runs bots by name, gives every question the same answer, and keeps the questions."""

    def __init__(self, folder, workspace):
        self.workspace, self.asked, self.answer = workspace, [], True
        self.in_terminal = OwnBots(folder, workspace, lambda text: self.asked.append(text) or self.answer)
        self.in_script = OwnBots(folder, workspace)

    def is_refused(self, wanted, where=None):
        bundle = lookup.find(self.workspace, "battle", wanted).as_submission().bundle
        try:
            (where or self.in_script).require(bundle)
        except ArenaError as error:
            assert "--sandbox none" in HINTS[error.hint] and "WSL2" in str(error)
            return True
        return False


@pytest.fixture
def user(arena, monkeypatch):
    monkeypatch.chdir(arena.folder)
    arena.write("mybot/bot.py", "# first")
    arena.write("mybot/bot.toml", "[params]\ndepth = 1")
    with closing(Workspace(arena.folder / "results")) as workspace:
        yield User(arena.folder / "settings", workspace)


def test_house_bots_need_no_answer(user):
    assert not any(map(user.is_refused, ["random", "greedy", "expert", "master"]))


def test_a_path_is_asked_about_once_and_may_then_change(user, arena):
    assert user.is_refused("mybot")
    assert not user.is_refused("mybot", user.in_terminal)
    arena.write("mybot/bot.py", "# second")
    assert not user.is_refused("mybot") and not user.is_refused("mybot/bot.py")
    assert len(user.asked) == 1 and "Is mybot your own" in user.asked[0]


def test_no_is_not_remembered_as_yes(user):
    user.answer = False
    assert user.is_refused("mybot", user.in_terminal) and user.is_refused("mybot")


def test_another_folder_under_the_same_name_is_another_bot(user, arena):
    user.in_script.add(arena.folder / "mybot")
    (arena.folder / "mybot").rename(arena.folder / "old")
    arena.write("mybot/bot.py", "# a stranger's")
    assert user.is_refused("mybot")


def test_an_archive_is_asked_about_whenever_it_changes(user, arena):
    shutil.make_archive("download", "zip", "mybot")
    assert not user.is_refused("download.zip", user.in_terminal) and not user.is_refused("download.zip")
    arena.write("mybot/bot.py", "# a stranger's")
    shutil.make_archive("download", "zip", "mybot")
    assert user.is_refused("download.zip")


def test_a_stored_version_runs_only_if_it_ran_as_the_users_own(user, arena):
    lookup.store(user.workspace, "battle", lookup.find(user.workspace, "battle", "mybot[depth=2]"))
    assert user.is_refused("mybot@1")
    user.in_script.add(arena.folder / "mybot")
    assert not user.is_refused("mybot") and not user.is_refused("mybot@1")


@pytest.mark.parametrize("path", ["CON", "src/aux.c", "a/Com1 .txt", "..\\up.py", "c:x", "why?", "end./x"])
def test_a_path_that_windows_cannot_hold_is_known(path):
    assert windows_problem(path)
    assert not windows_problem("console/auxiliary.c") and not windows_problem(".hidden/Zoë's bot.py")
