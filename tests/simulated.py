"""A pool that invents its games, for testing and measuring `compare` on bots whose true score is known."""

from random import Random

from arena.bots import Bundle, Submission
from arena.games import find_game
from arena.games.dice import secret_from_seed
from arena.play.compare import DEFAULT_MARGIN, compare
from arena.play.lookup import Bot
from arena.play.session import Session
from arena.records.protocol import Limits
from arena.records.record import Analysis, Conditions, GameLuck, GameRecord, RecordingOptions, SeriesRecord

CONDITIONS = Conditions.of(find_game("battle")(), Limits(), True)
NEW, OLD = (Bot(name, Submission(name, "python", Bundle.of({name: b""}))) for name in ("new", "old"))
SAVING = 12  # how many times less a result varies once its luck is taken out


def steady(share):
    return lambda age, own, shared: share


def learns(age, own, shared):
    """Worth 50% over a series of 100."""
    return 0.215 if age < 5 else 0.515


def leaks(age, own, shared):
    """Worth 50% over a series of 100."""
    return 0.72 if age < 12 else 0.47


def collapses(one_in, together=False):
    """Worth 50%. With `together`, the dice set it off, so both series of a deal collapse at once."""
    return lambda age, own, shared: 0.5 / (1 - 1 / one_in) * ((shared if together else own) > 1 / one_in)


def moody(swing):
    return lambda age, own, shared: 0.5 + swing if own < 0.5 else 0.5 - swing


class SimulatedPool:
    """`chance(age, own, shared)` is the new bot's, in the game at that place in its process.

    The other two are random numbers: one for the process, and one for the dice that it began with.
    An unseeded bot plays otherwise each time that it is given the same game.
    """

    def __init__(self, chance, seeded, seed):
        self._chance, self._seeded, self._rng = chance, seeded, Random(seed)

    def run(self, series, fetch):
        for one in series:
            seat, own = one.names.index("new"), self._rng.random()
            shared = Random(f"{one.key}{one.first_game}").random()
            games, lucks = [], []
            for age in range(one.games):
                dice = Random(f"{one.key}{one.first_game + age}{seat}") if self._seeded else self._rng
                chance, throw = self._chance(age, own, shared), dice.random()
                error = dice.gauss(0, (chance * (1 - chance) / SAVING) ** 0.5)
                won = throw < chance
                games.append(GameRecord(seat if won else 1 - seat, digest=hash((chance, throw))))
                lucks.append(GameLuck((won - chance + error) * (-1 if seat else 1)))
            yield one, SeriesRecord(games, analysis=Analysis(1, lucks, []) if one.recording.luck else None)


def comparing(chance, seed, seeded=True, luck=True, max_games=20_000, margin=DEFAULT_MARGIN):
    pool = SimulatedPool(chance, seeded, seed)
    session = Session(pool, CONDITIONS, secret_from_seed(seed), recording=RecordingOptions(luck=luck))
    return compare(session, NEW, OLD, [], max_games, margin)


def compared(*arguments, **options):
    *_, last = comparing(*arguments, **options)
    return last
