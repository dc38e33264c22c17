import ast
import re
from typing import get_args

import click
import pytest
from click.testing import CliRunner

from arena.cli import main
from arena.cli.hints import HINTS
from arena.errors import Hint
from tests.conftest import ROOT

EXAMPLE = ROOT / "examples/tunable"


def test_neither_front_end_opens_a_transaction():
    files = [*ROOT.glob("arena/cli/*.py"), *ROOT.glob("arena/server/*.py")]
    assert len(files) > 20
    assert [file.name for file in files if re.search(r"\.(reading|writing)\(", file.read_text())] == []


def test_only_the_command_line_names_its_flags():
    context = click.Context(main)
    commands = [main.get_command(context, name) for name in main.list_commands(context)]
    flags = {flag for command in commands for param in command.params for flag in param.opts}
    named = set()
    for file in ROOT.glob("arena/**/*.py"):  # The files of the languages have their compilers' flags.
        if file.parent.name not in ("cli", "languages") and " --" in (source := file.read_text()):
            named |= {(file.name, flag) for flag in flags_in_strings(source) if flag in flags}
    assert named == set()
    assert flags_in_strings('"Not --this."; fail(f"{cause}. Change --port.")') == {"--port"}


def flags_in_strings(source):
    """Return the flags in a module's sentences, leaving out its docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return {flag for text in texts for flag in re.findall(r"(?<= )--[a-z-]+", text)}


def test_the_terminal_has_a_sentence_for_every_hint():
    assert set(HINTS) == set(get_args(Hint))


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["verify", "--tournament", "9" * 25], "There is no tournament"),
        (["verify", __file__, "--tournament", "1"], "An archive holds one tournament"),
        (["history", "--practice", "--game", "battle", "--limit", "9" * 25], "is not in the range"),
        (["history", str(EXAMPLE), "--game", "battle"], "`arena history --practice --game battle` lists"),
        (["retire", str(EXAMPLE), "--game", "battle"], "is a path, and not a stored bot's name"),
        (["review", "7", "--against", "greedy"], "7 is one game"),
        (["review", "greedy", "--game", "battle", "--seat", "0"], "greedy is a bot"),
        (["standings", "--game", "dinos", "--results", "~no-such-user"], "No dinos tournament has finished"),
    ],
)
def test_odd_input_gets_a_plain_error(tmp_path, monkeypatch, words, problem):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code and problem in result.output
