"""Output on a console or pipe that is not UTF-8, and commands that are printed to be pasted."""

import pytest

from arena.support.shell import quote_for_powershell


@pytest.mark.parametrize("encoding", ["cp437", "latin-1"])
def test_letters_that_the_terminal_lacks_are_spelt_out(arena, encoding):
    arena.env["PYTHONIOENCODING"] = encoding
    assert "Wrote \\u65e5\\u672c, a battle bot" in arena("new", "日本", "--game", "battle").stdout
    assert "xxx...'" in arena("check", "x" * 240, "--game", "battle", status=1).stderr


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("--game", "--game"),
        (r"C:\Users\Zoë\mybot@2", r"C:\Users\Zoë\mybot@2"),
        (r"My bots\O'Neil", '"My bots\\O\'Neil"'),
        ("mybot[a=1,b=2]", '"mybot[a=1,b=2]"'),
        ("@home", '"@home"'),
        ("$(calc)'s’", "'$(calc)''s’’'"),
        ("", '""'),
    ],
)
def test_a_word_is_quoted_for_powershell(word, typed):
    assert quote_for_powershell(word) == typed
