"""What is hashed and stored does not move when the working types grow."""

import shutil

import msgspec
import pytest

from arena.records import format1
from arena.records.encoding import commitment, fingerprint, freeze, freeze_plan, thaw_plan
from arena.records.plan import Entrant, TournamentPlan
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.stats.score import Score, Tally
from tests.conftest import ROOT

CONDITIONS = Conditions("pig", 1, {"goal": 30}, Limits(), sandboxed=True)
PLAN = TournamentPlan(
    conditions=CONDITIONS,
    entrants=[Entrant("Zoë", 1, "aa"), Entrant("bo", 2, "bb")],
    format="ladder",
    games=20,
    history=[Tally(0, 1, Score(3, 2, 1))],
)
GROWN = {  # a file, and a line of a working type after which a field is added
    "records/protocol.py": ["    memory_mb: int = 512\n"],
    "records/record.py": ["    sandboxed: bool\n", "    digest: int = 0\n"],
    "records/plan.py": ["    digest: str\n", "    fresh: bool = False\n"],
    "records/saved_game.py": ["    record: GameRecord\n"],
}


def test_the_hashes_are_those_of_the_first_release():
    assert commitment(PLAN, b"secret") == "8b8b628c12213430c5921bbbe2f30f818dbb5a37e367f5e317d4232bf408060f"
    assert fingerprint(CONDITIONS) == "f4b320bca4bce36cd9903b47b82facba7ec6a31d5f4838636bae3142ac4859a1"
    assert thaw_plan(freeze_plan(PLAN)) == PLAN


def test_a_value_that_the_format_cannot_hold_is_never_dropped():
    grown = msgspec.defstruct("Grown", [("threads", int, 1)], bases=(Limits,), frozen=True)
    assert freeze(grown(), format1.Limits) == format1.Limits()
    with pytest.raises(TypeError, match="no place"):
        freeze(grown(threads=2), format1.Limits)


def test_the_first_release_verifies_after_every_working_type_gains_a_field(arena):
    shutil.copytree(ROOT / "arena", arena.folder / "arena")  # `python -m arena` takes this copy
    shutil.copytree(ROOT / "tests/released/0.1.0", arena.folder / "results")
    for name, lines in GROWN.items():
        source = (file := arena.folder / "arena" / name).read_text()
        for line in lines:
            assert source.count(line) == 1
            source = source.replace(line, f"{line}    novelty: int = 7\n")
        file.write_text(source)
    assert arena.json("leaderboard", "--game", "battle")["board"]["limits"]["novelty"] == 7
    assert "All holds" in arena("verify").stdout
    assert "Tournament 2 holds" in arena("verify", "results/tournament.zip").stdout
    assert "chatty | tired" in arena("replay", "results/game.json").stdout
