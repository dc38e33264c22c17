import re
from typing import get_args

import pytest
from click.testing import CliRunner

from arena.cli import main
from arena.cli.hints import HINTS
from arena.errors import Hint
from tests.conftest import ROOT


def test_neither_front_end_opens_a_transaction():
    files = [*ROOT.glob("arena/cli/*.py"), *ROOT.glob("arena/server/*.py")]
    assert len(files) > 20
    assert [file.name for file in files if re.search(r"\.(reading|writing)\(", file.read_text())] == []


def test_the_terminal_has_a_sentence_for_every_hint():
    assert set(HINTS) == set(get_args(Hint))


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["verify", "--tournament", "9" * 25], "There is no tournament"),
        (["verify", __file__, "--tournament", "1"], "An archive holds one tournament"),
        (["history", "--practice", "--game", "battle", "--limit", "9" * 25], "is not in the range"),
        (["standings", "--game", "dinos", "--results", "~no-such-user"], "No dinos tournament has finished"),
    ],
)
def test_odd_input_gets_a_plain_error(tmp_path, monkeypatch, words, problem):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code and problem in result.output
