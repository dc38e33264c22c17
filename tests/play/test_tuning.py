"""The tuner: on a pool that draws its results from known odds, and then on real bots."""

import json
import random
import re
import tomllib

import pytest

from arena.bots import Bundle, Submission
from arena.errors import ArenaError
from arena.games import find_game
from arena.games.dice import secret_from_seed
from arena.play.lookup import Bot
from arena.play.session import Session
from arena.play.tuning import words
from arena.play.tuning.search import Budget
from arena.play.tuning.space import Choices, Range, parse_space
from arena.play.tuning.tuner import Task, tune
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, SeriesRecord
from tests.bots import bot, eventually
from tests.stored import practice_games

TINY = ["--game", "battle", "--rule", "hq=1", "--rule", "dice=2", "--workers", 1]
TOML = '[params]\ndepth = 2\nrate = 0.5\nstyle = "shy"\nbook = true\n'
DECLARED = tomllib.loads(TOML)["params"]
BOT = Bot("bot", Submission("bot", "python", Bundle.of({"bot.toml": TOML.encode()})))


class Odds:
    """A pool in which a bot's chance is a half, plus its lead in `strength`."""

    def __init__(self, strength):
        self.strength, self.keys = strength, []

    def run(self, series, fetch):
        for one in series:
            first, second = (self.strength(DECLARED | seated.params) for seated in one.bots)
            rng = random.Random(f"{one.key}{one.number}")
            self.keys += [one.key] * one.games
            games = [GameRecord(int(rng.random() > 0.5 + first - second)) for _ in range(one.games)]
            yield one, SeriesRecord(games)


def tuned(pool, ranges, games, seed=0, field=()):
    practice = Session(pool, Conditions.of(find_game("battle")(), Limits(), True), secret_from_seed(seed))
    task = Task(BOT, parse_space(DECLARED, ranges), field, games=games, max_games=1000)
    return tune(practice, task, lambda games: None, lambda so_far: None)


@pytest.mark.parametrize("field", [(), (BOT.set_to({"depth": 4}), BOT.set_to({"style": "sly"}))])
def test_it_finds_a_whole_number_a_rate_and_a_choice_and_proves_them_on_new_dice(field):
    def strength(p):
        return 0.12 * (p["style"] == "bold") - 0.03 * abs(p["depth"] - 6) - 0.25 * p["rate"] ** 0.5

    pool = Odds(strength)
    tuning = tuned(pool, ["depth=1..9", "rate=0.001..1:log", "style=shy,bold,sly", "book"], 6000, field=field)
    assert tuning.result.verdict == "better" and tuning.games == 6000
    assert strength(tuning.params) - strength(DECLARED) > 0.8 * 0.41
    assert [type(value) for value in tuning.params.values()] == [int, float, str, bool]
    proof = tuning.comparison.games
    assert not set(pool.keys[:-proof]) & set(pool.keys[-proof:])


def test_a_bot_that_tires_is_searched_in_whole_series():
    class Tiring:
        """A bold bot wins its first ten games in a process, and then loses most."""

        def run(self, series, fetch):
            for one in series:
                bold = [seated.params.get("style") == "bold" for seated in one.bots]
                games = []
                for age in range(one.games):
                    lead = (bold[0] - bold[1]) * (0.4 if age < 10 else -0.3)
                    throw = random.Random(f"{one.key}{one.first_game + age}").random()
                    games.append(GameRecord(int(throw > 0.5 + lead), digest=hash((throw, age < 10))))
                yield one, SeriesRecord(games)

    assert tuned(Tiring(), ["style=shy,bold"], 3000).params["style"] == "shy"


def test_it_says_when_a_range_may_be_too_narrow():
    tuning = tuned(
        Odds(lambda p: 0.1 * p["depth"] - 0.2 * abs(p["rate"] - 0.5)), ["depth=1..4", "rate=0..1"], 2000
    )
    assert tuning.params["depth"] == 4 and words.at_an_end(tuning).endswith("may do better: depth.")
    assert tomllib.loads(words.manifest_lines(tuning)) == {"params": tuning.params}


def test_a_lucky_setting_is_not_reported_as_a_gain():
    tunings = [tuned(Odds(lambda p: 0), ["depth=3..9", "rate=0..1"], 40, seed) for seed in range(8)]
    assert all(max(trial.score for trial in one.trials) > 0.7 and one.comparison for one in tunings)
    assert "better" not in [one.result.verdict for one in tunings]


@pytest.mark.parametrize("games", [12, 13, 100, 2999, 3000, 100_001, 10**7])
@pytest.mark.parametrize("rivals", [1, 3])
def test_the_search_plays_most_of_its_games_and_no_more(games, rivals):
    budget = Budget.of(games, rivals)
    assert 0.9 * games <= sum(budget.rounds()) * budget.deals * budget.length * 2 * rivals <= games


def test_ranges_are_of_the_kind_that_the_bot_declared():
    assert parse_space(DECLARED, [" depth = -1 .. 6 ", "rate=1e-3..1:LOG", "style=a, b", "book"]) == [
        Range("depth", -1, 6, whole=True),
        Range("rate", 0.001, 1.0, log=True),
        Choices("style", ("a", "b")),
        Choices("book", (False, True)),
    ]
    [depth] = parse_space(DECLARED, ["depth=1..3"])
    assert [depth.at(step / 8) for step in range(9)] == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert parse_space(DECLARED, ["depth=1.0..3"])[0].at(0.25) == 1.5


@pytest.mark.parametrize(
    ("ranges", "problem"),
    [
        (["dept=1..2"], "no parameter 'dept'. It has depth, rate"),
        (["depth=5..1"], "LOW must be less than HIGH"),
        (["depth=1..x"], "takes a finite number"),
        (["depth=1.."], "takes a finite number"),
        (["rate=0..inf"], "takes a finite number"),
        (["rate=0...1"], "not a range"),
        (["rate=0..1:lin"], "not a range"),
        (["rate=0..1:log"], "LOW must be above 0"),
        (["rate=-1e308..1e308"], "too wide"),
        (["depth"], "needs a range"),
        (["depth=3,3"], "from 2 to 12 choices"),
        (["style=a..b"], "list its choices"),
        (["book", "book"], "given twice"),
    ],
)
def test_a_bad_range_gets_one_line(ranges, problem):
    with pytest.raises(ArenaError, match=problem) as refusal:
        parse_space(DECLARED, ranges)
    assert "\n" not in str(refusal.value)


def test_a_real_bot_is_tuned_across_a_kill_and_its_crashes_count_as_losses(arena):
    arena.write("mybot/bot.toml", '[params]\nstyle = "quits"\nidle = 1')
    arena.write("mybot/bot.py", bot(start="style = message['params']['style']", turn="assert style == '<b>'"))
    command = ["tune", "mybot", "--param", "style=quits,<b>,fails", "--against", "random", *TINY]
    command += ["--games", 24, "--max-games", 200]
    with arena.start(*command) as process:
        eventually(lambda: practice_games(arena.folder / "results") > 3)
        process.kill()
    done = arena(*command, "--json")
    result = json.loads(done.stdout)
    assert "Going on from the" in done.stderr and re.search(r"It forfeited \d+ games", done.stderr)
    assert (result["params"], result["verdict"]) == ({"style": "<b>", "idle": 1}, "better")
    assert 0.5 < result["interval"][0] < result["score"] < result["interval"][1]
    assert {one["params"]["style"] for one in result["forfeits"]} == {"quits", "fails"}
    page = (arena.folder / "results/tuning.html").read_text()
    assert "style = &lt;b&gt;" in page and "<b>" not in page and "Settings that forfeited" in page
