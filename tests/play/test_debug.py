"""`replay --debug` confines every bot that may be somebody else's."""

import shutil
from contextlib import closing

import pytest
from msgspec.structs import replace

from arena.bots import read_bot
from arena.play import lookup
from arena.play.debug import seat_of
from arena.store import bots, people, submissions
from arena.store.tables import now
from arena.store.workspace import Workspace
from tests.bots import bot
from tests.conftest import Arena, lacking
from tests.downloads import save
from tests.replays import short

# It reports what it can reach of the test's own folder and environment.
REPORTER = """
try:
    print("note:", open({note!r}).read(), file=sys.stderr)
except OSError:
    print("note: out of reach", file=sys.stderr)
print("variable:", os.environ.get("TEACHERS_VARIABLE"), "\\x1b[2J", file=sys.stderr)
"""
CONFINED = "note: out of reach\nvariable: None \\x1b[2J\n"
UNCONFINED = "note: private\nvariable: set"


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("debug"))
    arena.env["TEACHERS_VARIABLE"] = "set"
    source = bot(setup=REPORTER.format(note=str(arena.write("note.txt", "private"))))
    arena.write("own.py", source)
    arena.write("download/hand-in.py", source + "# Ada's")
    arena.write("crasher.py", bot("1 / 0"))
    with closing(Workspace(arena.folder / "results")) as workspace, workspace.db.writing() as sql:
        for name, file in [("own", "own.py"), ("crasher", "crasher.py"), ("touch ran", "own.py")]:
            bots.submit(sql, "battle", read_bot(arena.folder / file, name))
        handed_in = read_bot(arena.folder / "download/hand-in.py", "ada")
        submissions.enqueue(sql, people.add_competitor(sql, "Ada").id, "battle", handed_in, now())
    arena("match", "own.py", "random", "--game", "battle", "--games", 1, "--seed", 1, "--save", "game.json")
    return arena


def debug(arena, *words, **how):
    return arena("replay", "game.json", "--seat", 0, "--debug", *words, **how)


@pytest.mark.parametrize("words", [["own"], ["download/hand-in.py"], ["own.py", "--sandbox", "landlock"]])
def test_a_stored_or_handed_in_bot_answers_from_the_sandbox(arena, words):
    result = debug(arena, *words)
    assert CONFINED in result.stderr
    assert len(result.stdout.splitlines()) > 2 and "<-" not in result.stdout


@pytest.mark.parametrize("words", [["own.py"], ["own@1", "--sandbox", "none"]])
def test_an_authors_own_bot_is_not_confined(arena, words):
    assert UNCONFINED in debug(arena, *words).stderr


def test_a_script_runs_where_it_is_edited_but_never_in_place_of_a_zip_beside_it(arena):
    files = {
        "bot.py": bot(setup="import helper"),
        "helper.py": "import sys; print(__file__, file=sys.stderr)",
    }
    folder = save(arena.folder / "edited", files)
    assert str(folder / "helper.py") in debug(arena, "edited", "--turn", 0).stderr
    save(folder / "old.zip", files | {"helper.py": "import sys; print('the old helper', file=sys.stderr)"})
    assert "the old helper" in debug(arena, "edited/old.zip", "--turn", 0).stderr


def test_a_stored_bot_is_confined_on_a_position_too(arena):
    arena("replay", "game.json", "--turn", 1, "--save-position", "first.toml")
    assert CONFINED in arena("replay", "first.toml", "--debug", "own@1").stderr


def test_a_stored_bots_crash_is_shown(arena):
    error = debug(arena, "crasher", status=1).stderr
    assert "ZeroDivisionError" in error and "The bot failed on turn" in error


def test_a_stored_bot_is_built_in_the_sandbox(arena):
    if not shutil.which("gcc"):
        lacking("gcc")
    header = arena.write("private.h", "#error the compiler read it")
    source = arena.write("includer.c", f'#include "{header}"\nint main(void) {{}}')
    with closing(Workspace(arena.folder / "results")) as workspace:
        lookup.store(workspace, "battle", lookup.find(workspace, "battle", str(source)))
    error = debug(arena, "includer", status=1).stderr
    assert "private.h" in error and "the compiler read it" not in error


def test_a_bots_name_is_never_run_as_a_command(arena):
    assert "has no version 9" in debug(arena, "touch ran@9", status=1).stderr
    assert not list(arena.folder.glob("ran*"))


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ("mybot/deep.toml", ("mybot", "mybot-deep")),
        ("mybot", ("mybot-deep", "mybot")),
        ("mybot/bot.py", ("greedy", "mybot")),
        ("other", ("greedy", "Hedgehog")),
    ],
)
def test_a_bot_is_fed_the_seat_that_has_its_own_name(tmp_path, wanted, names):
    files = {"mybot/bot.py": bot(), "mybot/deep.toml": "", "other/bot.py": bot()}
    for name, text in (files | {"other/bot.toml": 'name = "Hedgehog"'}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    saved = replace(short("battle"), names=names)
    assert seat_of(Workspace(tmp_path / "results"), saved, str(tmp_path / wanted)) == 1
