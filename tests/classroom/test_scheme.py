import re
from datetime import datetime

import pytest

from arena.classroom.scheme import parse_scheme
from arena.errors import ArenaError
from arena.stats.score import Share
from arena.support.times import written_time
from tests.conftest import ROOT

RIVALS = ("random", "greedy", "expert")
TEXT = "Works = 20\r\nlate = -25\r\n[Beats]\r\nRandom = 40\r\ngreedy = [{ Score = 0.3, mark = 50 }, 60]\r\n"


def read(text):
    return parse_scheme(text, "scheme.toml", RIVALS)


@pytest.mark.parametrize(
    ("random", "greedy", "mark", "near"),
    [
        (0.2, 0.1, 20, []),
        (0.5, 0.1, 20, ["random"]),
        (0.9, 0.4, 50, []),
        (0.9, 0.28, 40, ["greedy"]),
        (0.51, 0.7, 60, []),  # a lower line no longer matters
        (0.9, None, 40, ["greedy"]),
    ],
)
def test_the_highest_line_passed_is_the_mark(random, greedy, mark, near):
    scores = {"random": random, "greedy": greedy}
    shares = {name: Share(score, score - 0.05, score + 0.05) for name, score in scores.items() if score}
    scheme = read(TEXT)
    assert (scheme.earned(shares), scheme.too_near(shares)) == (mark, near)
    assert (scheme.penalty(0), scheme.penalty(3)) == (0, -25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "gives no marks"),
        ("greedy = 60", "has no setting 'greedy'"),
        ("[beats]\ngredy = 60", "Choose from random, greedy, expert"),
        ('[beats]\ngreedy = "sixty"', "greedy takes a mark"),
        ("[beats]\ngreedy = { score = 45, mark = 60 }", "from 0 to 1"),
        ("[beats]\ngreedy = nan", "greedy takes a mark"),
        ("works = 5\nlate = 10", "for late"),
        ("works = 5\nlate_per_day = -1", "no deadline"),
        ("works = 5\ndeadline = 2030-06-30T18:00:00", "has no time zone"),
        ("works = 5\ndeadline = 2030-06-30", "needs a date and a time"),
        ("[beats]\ngreedy = 60\nlate = -5", "put any other setting above"),
        ('works = "5"', "it takes a number, but has text"),
    ],
)
def test_a_bad_scheme_names_its_fault(text, cause):
    with pytest.raises(ArenaError, match=cause):
        read(text)


def test_the_schemes_in_the_docs_can_be_read():
    shown = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/class.md").read_text(), re.S)
    assert [(read(text).highest, read(text).penalty(2)) for text in shown] == [(80, 0), (20, -20)]


@pytest.mark.parametrize(
    ("text", "is_clear"),
    [
        ("Monday, 2 November 2026, 9:15 PM", True),
        ("понедельник, 2 ноября 2026, 21:15", True),
        ("2026年 11月 2日(月曜日) 21:15", True),
        ("2026-11-02 21:15", True),
        ("02/11/2026 21:15", False),
        ("2. 11. 2026 21:15", False),
        ("2026-11-02", False),
        ("-", False),
    ],
)
def test_a_time_in_a_sheet_is_read_only_if_it_is_clear(text, is_clear):
    assert written_time(text) == (datetime(2026, 11, 2, 21, 15) if is_clear else None)
