"""Any file is read, or refused with a reason. benchmarks/costly_inputs.py measures what that costs."""

import json
import os
import random
from contextlib import nullcontext, suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.bots.manifest import read_manifest
from arena.contest.settings import read_contest
from arena.errors import ArenaError
from arena.games import find_game
from arena.people.roster import read_roster
from arena.play.tournament_file import read_tournament
from arena.records import protocol
from arena.records.remarks import remark_in
from arena.records.saved_game import moments, read_game
from arena.reports.verify import verify_archive
from arena.support.settings import parse_rule, read_rules, read_toml
from tests import costly
from tests.conftest import shown_in

TOML_READERS = [read_contest, read_tournament, read_rules, lambda path: read_manifest(path.read_bytes())]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    7,
    2**31,
    2**63,
    10**30,
    0.5,
    1e308,
    "",
    "\0",
    "é" * 300,
    "swiss",
    "ladder",
]
ODD_VALUES += [
    "knockout",
    "gauntlet",
    "dinos",
    [],
    [[]],
    [0, 0, 0, 0, 0],
    [[0, 1, 2**30, 0, 0]],
    {},
    {"a": 1},
]
ODD_TEXT = [
    *"\"'[]{}=.,;#\\\t\r\n\0-:",
    "\ufeff",
    "\u202e",
    "9" * 30,
    "nan",
    "true",
    "0x1f",
    '"\\u0000"',
    "[[a]]",
]
ODD_TEXT += [
    "0001-01-01T00:00:00+23:59",
    "9999-12-31",
    "12:00:00",
    "[1, 'a']",
    "{a = 1}",
    '"' + "a" * 999 + '"',
]


def verified(path):
    return verify_archive(path, lambda _: nullcontext(lambda _: None))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "file"

    return save


@pytest.mark.parametrize(("text", "words"), costly.TOML.values(), ids=costly.TOML)
def test_costly_toml_is_refused_by_every_reader(saved, text, words):
    for read in TOML_READERS:
        with pytest.raises(ArenaError, match=words):
            read(saved(text))


def test_dots_and_brackets_in_ordinary_toml_are_no_nesting():
    text = f"a.b.c = [{'1.5, ' * 99}]\nd = '{'a.' * 99}{'[' * 99}'\n# {'a.' * 99}\nseed = {2**256}"
    assert read_toml(text.encode(), "it")["seed"] == 2**256


def test_rule_options_in_json_have_the_same_limits(saved):
    for value, words in [("[" * 500 + "]" * 500, "32 deep"), ("9" * 999, "100 digits")]:
        with pytest.raises(ArenaError, match=words):
            read_rules(saved(f'{{"hq": {value}}}'))
        with pytest.raises(ArenaError, match=words):
            parse_rule(f"hq={value}")


@pytest.mark.parametrize(
    ("read", "content", "words"),
    [
        pytest.param(read, *case, id=name)
        for read, cases in [
            (read_roster, costly.ROSTERS),
            (read_game, costly.GAMES),
            (verified, costly.ARCHIVES),
        ]
        for name, case in cases.items()
    ],
)
def test_a_costly_or_broken_file_is_refused(saved, read, content, words):
    with pytest.raises(ArenaError, match=words):
        read(saved(content() if callable(content) else content))


def mangled_text(rng, text):
    for _ in range(rng.randint(1, 3)):
        if rng.random() < 0.5 and " = " in text:  # a value, so that the file is often still TOML
            start = rng.choice([place + 3 for place in range(len(text)) if text.startswith(" = ", place)])
            end = (text + "\n").index("\n", start)
        else:
            end = (start := rng.randrange(len(text) + 1)) + rng.choice([0, 1, 9])
        text = text[:start] + rng.choice(ODD_TEXT) + text[end:]
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-16"]))


def mangled_value(rng, value):
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    copy, key = value.copy(), rng.choice(list(value if isinstance(value, dict) else range(len(value))))
    copy[key] = mangled_value(rng, value[key])
    if rng.random() < 0.1:
        del copy[key]
    return copy


def mangled_archive(rng):
    head, lines = costly.released_archive()
    match rng.randrange(4):
        case 0:
            data = bytearray((costly.RELEASED / "tournament.zip").read_bytes())
            data[rng.choice([rng.randrange(60), -rng.randrange(160), rng.randrange(len(data))])] ^= (
                1 << rng.randrange(8)
            )
            return bytes(data)
        case 1:
            with suppress(
                ValueError, TypeError, ArenaError, msgspec.ValidationError
            ):  # if it can be committed to
                return costly.archive(**mangled_value(rng, head["plan"]))
        case 2:
            series = [json.loads(line) for line in lines.splitlines()]
            series[0] = mangled_value(rng, series[0])
            return costly.archive(lambda _: "\n".join(map(json.dumps, series)))
    return costly.zipped({"tournament.json": json.dumps(mangled_value(rng, head)), "series.jsonl": lines})


def replayed(path):
    game = read_game(path)
    return game.result(), moments(game) if game.record.played else None


FUZZED = {
    "contest": (read_contest, lambda rng: mangled_text(rng, shown_in("contest.md", "toml"))),
    "tournament": (read_tournament, lambda rng: mangled_text(rng, shown_in("tournaments.md", "toml"))),
    "rules": (
        lambda path: find_game("battle")(read_rules(path)),
        lambda rng: mangled_text(rng, 'hq = 3\nfaces = ["grunt", "tank", "plane"]\ndice = 4\n'),
    ),
    "roster": (
        read_roster,
        lambda rng: mangled_text(rng, 'Class\nName,Surname,Email\nZoë,"Li",z@a.org\nBo,Ek,\n'),
    ),
    "saved game": (replayed, lambda rng: json.dumps(mangled_value(rng, costly.whole_game()))),
    "archive": (verified, mangled_archive),
}


@pytest.mark.parametrize(("read", "mangled"), FUZZED.values(), ids=FUZZED)
def test_a_mangled_file_is_read_or_refused_in_a_few_words(saved, read, mangled):
    tries, refusals = int(os.environ.get("ARENA_TEST_FUZZ", 200)), []
    for seed in range(tries):
        try:
            read(saved(mangled(random.Random(seed))))
        except ArenaError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < tries and max(map(len, refusals)) < 2000


JSON = st.recursive(
    st.sampled_from(ODD_VALUES) | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["at", "text", "hold"]), inner)
    ),
    max_leaves=5,
)
KEYS = st.sampled_from(["action", "index", "ready", "note", "metrics", "marks"])


@settings(max_examples=100)
@given(
    st.dictionaries(KEYS, JSON, min_size=1, max_size=3),
    st.just(b"") | st.binary(max_size=3),
    st.integers(0, 30),
)
def test_any_line_from_a_bot_is_a_log_a_fault_or_a_legal_action(value, noise, place):
    line, legal = json.dumps(value).encode(), [{"hold": 1}, {"hold": 7}]
    if (answer := protocol.parse_answer(line[:place] + noise + line[place:])) is not None:
        json.loads(protocol.transcript_line(0, answer))
        protocol.encode(remark_in(answer, 0, 1))
        try:
            assert protocol.chosen_index(answer, legal) in (0, 1)
        except protocol.Fault as fault:
            assert fault.detail.isprintable() and len(fault.detail) < 2000
