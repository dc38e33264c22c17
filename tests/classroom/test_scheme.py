import pytest

from arena.classroom.scheme import read_scheme
from arena.errors import ArenaError
from arena.stats.score import Share

RIVALS = ("random", "greedy", "expert")
TEXT = "Works = 20\r\nlate = -25\r\n[Beats]\r\nRandom = 40\r\ngreedy = [{ Score = 0.3, mark = 50 }, 60]\r\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "scheme.toml").write_bytes(text.encode("utf-8-sig"))
        return read_scheme(tmp_path / "scheme.toml", RIVALS)

    return read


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
def test_the_highest_line_passed_is_the_mark(read, random, greedy, mark, near):
    scores = {"random": random, "greedy": greedy}
    shares = {name: Share(score, score - 0.05, score + 0.05) for name, score in scores.items() if score}
    scheme = read(TEXT)
    assert (scheme.mark(shares, False), scheme.too_near(shares)) == (mark, near)
    assert scheme.mark(shares, True) == max(0, mark - 25)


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
        ('works = "5"', "it takes a number, but has text"),
    ],
)
def test_a_bad_scheme_names_its_fault(read, text, cause):
    with pytest.raises(ArenaError, match=cause):
        read(text)
