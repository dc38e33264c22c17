"""Parameters, from bot.toml to the bot."""

import json
import pickle

import pytest

from arena import sdk
from arena.bots.manifest import read_manifest
from arena.errors import ArenaError
from arena.play import lookup
from arena.store.workspace import Workspace

TINY = ["--game", "battle", "--rule", "hq=1", "--rule", "dice=2", "--workers", 1]
TOML = '[params]\ntempo = 2\nrisk = 0.5\nstyle = "bold"\nBook = true\n'
DECLARED = {"tempo": 2, "risk": 0.5, "style": "bold", "Book": True}
TELLER = """
    from arena.sdk import run
    run(lambda turn: print("tempo", turn.params["tempo"], turn.params["style"]) or turn.legal[0])
"""


@pytest.fixture
def find(arena, monkeypatch):
    arena.write("mybot/bot.py", TELLER)
    (arena.folder / "mybot/bot.toml").write_bytes(TOML.replace("\n", "\r\n").encode("utf-8-sig"))
    monkeypatch.chdir(arena.folder)
    return lambda wanted: lookup.find(Workspace(arena.folder / "results", create=False), "battle", wanted)


def test_values_take_the_declared_kind_and_change_no_file(find):
    bot = find("mybot[ tempo=3, risk=1,style=7,Book=FALSE ]")
    assert json.dumps(bot.params) == '{"tempo": 3, "risk": 1.0, "style": "7", "Book": false}'
    assert bot.label == "mybot[tempo=3,risk=1.0,style=7,Book=false]"
    assert bot.submission == find("mybot").submission == find("mybot[tempo=2]").as_submission()
    assert bot.as_submission().bundle.params() == bot.params


def test_a_path_may_hold_brackets(find, arena):
    (arena.folder / "mybot").rename(arena.folder / "copy[1]")
    arena.write("copy[1]/bot.toml", f'name = "copy"\n{TOML}')
    assert find("copy[1]").params == DECLARED and find("copy[1][tempo=9]").label == "copy[tempo=9]"


@pytest.mark.parametrize(
    ("wanted", "said"),
    [
        ("mybot[speed=1]", "no parameter 'speed'. It has tempo, risk"),
        ("greedy[speed=1]", "Declare it under"),
        ("mybot[tempo=fast]", "tempo takes a finite number"),
        ("mybot[risk=nan]", "risk takes a finite number"),
        ("mybot[Book=2]", "true or false"),
        ("mybot[tempo]", "NAME=VALUE"),
        ("mybot[tempo=1,tempo=2]", "twice"),
    ],
)
def test_a_bad_setting_gets_one_line(find, wanted, said):
    with pytest.raises(ArenaError, match=said) as error:
        find(wanted)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "line", ["a = [1]", "a = inf", "a.b = 1", "a = 2020-01-01", '"a=b" = 1', "a = 9007199254740992"]
)
def test_what_cannot_be_a_parameter_is_refused(line):
    with pytest.raises(ArenaError, match=r"bot\.toml: .*parameter"):
        read_manifest(f"[params]\n{line}".encode())


def test_two_settings_meet_on_one_build_and_debug_as_they_played(find, arena):
    arena("match", "mybot[tempo=3]", "mybot", *TINY, "--save", "game.json")
    story = arena("replay", "game.json").stdout
    assert "mybot[tempo=3] | tempo 3 bold" in story and "mybot | tempo 2 bold" in story
    assert len(list(arena.folder.glob("results/cache/bot-*"))) == 1
    assert "tempo 3 bold" in arena("replay", "game.json", "--debug", "mybot", "--seat", 0).stderr


def test_a_stored_version_keeps_its_values(find, arena):
    played = arena("tournament", "mybot[tempo=5]", "mybot[style=shy]", *TINY, "--games", 2, "--no-luck")
    assert "mybot[style=shy] plays as mybot@2" in played.stderr
    assert "mybot@2 is now the current" in played.stderr and "mybot@1 is now" not in played.stderr
    story = arena("replay", 1).stdout
    assert "tempo 5 bold" in story and "tempo 2 shy" in story
    assert find("mybot@1[risk=0]").params == DECLARED | {"tempo": 5, "risk": 0}
    workspace = Workspace(arena.folder / "results")
    assert [one.number for one in lookup.stored_versions(workspace, "battle", "mybot[tempo=5]")] == [1]
    assert lookup.read("mybot[tempo=5]", None).bundle.digest == find("mybot@1").stored.digest


def test_the_sdk_gives_each_seat_its_own_parameters():
    seen = {}

    def bot(turn):
        assert turn.with_params({"tempo": 9}).params == {"tempo": 9} != turn.params
        seen[turn.seat] = pickle.loads(pickle.dumps(turn._replace(events=[]))).params
        return turn.legal[0]

    sdk.play(sdk.load_game("battle", {"hq": 1}), [bot, bot], params=[{"tempo": 1}, {}])
    assert seen == {0: {"tempo": 1}, 1: {}}
