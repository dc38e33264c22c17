import re
from typing import get_args

from arena.cli.hints import HINTS
from arena.errors import Hint
from tests.conftest import ROOT


def test_neither_front_end_opens_a_transaction():
    files = [*ROOT.glob("arena/cli/*.py"), *ROOT.glob("arena/server/*.py")]
    assert len(files) > 20
    assert [file.name for file in files if re.search(r"\.(reading|writing)\(", file.read_text())] == []


def test_the_terminal_has_a_sentence_for_every_hint():
    assert set(HINTS) == set(get_args(Hint))
