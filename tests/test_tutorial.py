"""Follows docs/tutorial.md as a reader would."""

import re
import shlex

from tests.conftest import ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text()


def test_the_tutorial_prints_what_it_shows_and_beats_greedy(arena):
    follow_the_tutorial(arena)


def follow_the_tutorial(arena):
    printed = {}
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```$", PAGE, re.DOTALL | re.MULTILINE):
        if kind == "sh":
            for line in block.splitlines():
                last = arena(*shlex.split(line.removeprefix("arena ")))
                printed[line] = last.stdout
        elif kind == "text":
            assert block in last.stdout, last.stderr
        else:  # a file, named in its first line
            arena.write(block.splitlines()[0].removeprefix("# "), block)
    assert printed["arena compare mybot greedy --game battle --seed 1"].startswith("better")
    assert "mybot" in arena("bots").stdout
