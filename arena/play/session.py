"""The one loop that plays unrated games.

`match`, `compare`, `tune`, `review`, `check` and challenges differ only in the *deals* (requests that two
bots play on one set of dice) that they feed to a session, and in when they stop reading its results.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, tee
from statistics import fmean
from typing import NamedTuple

import msgspec

from arena.analysis.evaluators import learned_model
from arena.bots import Bundle
from arena.games.dice import derive
from arena.play.lookup import Bot
from arena.play.observations import Observations
from arena.records.played import PlayedSeries, Side
from arena.records.record import SERIES_GAMES, Conditions, RecordingOptions, Series, SeriesRecord
from arena.records.start_position import StartPosition
from arena.runner.build import plugins
from arena.runner.pools import Pool
from arena.store import practice
from arena.store.workspace import Workspace

Results = Generator[list[Side], None, None]


class Deal(NamedTuple):
    """A request that a bot play a rival on one set of dice.

    It gives one series for each of the bot's `seats`, and each series starts new processes.
    """

    bot: Bot
    rival: Bot
    dice: int | str  # deals with the same label have the same dice
    games: int  # in each series
    seats: tuple[int, ...] = (0, 1)
    first_game: int = 0  # skip the dice of this many games
    position: StartPosition = ()  # if given, the bot is only asked for one move here
    judged: bool = False  # work out what each of the bot's decisions cost


@dataclass
class Session:
    """Plays one command's unrated games, which share a worker pool, conditions and a secret for the dice."""

    pool: Pool
    conditions: Conditions
    secret: bytes  # from which all dice come
    fresh: bool = False
    recording: RecordingOptions = field(default_factory=RecordingOptions)
    series_games: int = SERIES_GAMES
    opening: StartPosition = ()
    run: practice.Run | None = None  # saves the games as practice games; None if they are not kept
    observations: Observations = field(default_factory=Observations)

    @contextmanager
    def kept(
        self, workspace: Workspace, task: object = None, bots: Sequence[Bot] = ()
    ) -> Iterator["Session"]:
        """Yield a copy of this session that saves its games as practice games.

        With a `task`, it resumes an interrupted session that had the same task, `bots`, settings, rules
        and learned evaluator.
        """
        if task is not None:
            players = [(bot.label, bot.submission.bundle.digest, bot.setting) for bot in bots]
            settings = [self.conditions, self.fresh, self.recording, self.series_games, self.opening]
            # A plug-in's rules may be edited, or an evaluator learned, while the conditions stay the same.
            code = [plugins.files_for_bots(), learned_model(self.conditions.load_game(), workspace.folder)]
            task = [task, players, settings, code]
        with practice.keeping(workspace, self.secret, task) as run:
            yield replace(self, secret=run.secret, run=run)

    def part(self, name: str) -> "Session":
        """Return a session for one stage of a command, such as a tuning's search.

        It has its own dice and observations, and saves its games in the same practice run as this one.
        """
        return replace(self, secret=derive(self.secret, name), observations=Observations())

    def play(self, deals: Iterable[Deal]) -> Results:
        """Play deals, and yield for each, in order, its series as seen from the side of its `bot`.

        Close the generator to stop the play.
        """
        bundles: dict[str, Bundle] = {}
        begun: deque[tuple[int, bool]] = deque()  # each series' seat, and whether it ends its deal

        def all_series() -> Iterator[Series]:
            seatings = ((deal, seat) for deal in deals for seat in deal.seats)
            for number, (deal, seat) in enumerate(seatings):
                for bot in deal[:2]:
                    bot.require_rules(self.conditions)
                bundles.update((bot.submission.bundle.digest, bot.submission.bundle) for bot in deal[:2])
                begun.append((seat, seat == deal.seats[-1]))
                yield self._series(number, deal, seat)

        sides: list[Side] = []
        with closing(self._in_order(all_series(), bundles)) as results:
            for played, is_new in results:
                seat, is_last = begun.popleft()
                if is_new and self.run:
                    played = self.run.add(played.series, played.record, seat)
                self.observations.add(played)
                sides.append(Side(played, seat))
                if is_last:
                    yield sides
                    sides = []

    def analyse(self, sides: Iterable[Side]) -> Iterator[Side]:
        """Yield series that were played before, with the luck and each side's decisions worked out."""
        sides, waiting = tee(sides)
        orders = (
            played.to_analyse(number, RecordingOptions(judge=(seat,)))
            for number, (played, seat) in enumerate(waiting)
        )
        with closing(self._in_order(orders, {})) as results:
            for (analysed, _), side in zip(results, sides, strict=True):
                yield side._replace(played=side.played._replace(record=analysed.record))

    def _series(self, number: int, deal: Deal, seat: int) -> Series:
        bots = deal.bot.seated(), deal.rival.seated()
        judged = msgspec.structs.replace(self.recording, judge=(seat,))
        return Series(
            number=number,
            conditions=self.conditions,
            bots=bots[::-1] if seat else bots,
            key=derive(self.secret, "deal", deal.dice),
            games=deal.games,
            first_game=deal.first_game,
            fresh=self.fresh,
            recording=judged if deal.judged else self.recording,
            opening=deal.position or self.opening,
            one_move=bool(deal.position),
        )

    def _in_order(
        self, series: Iterator[Series], bundles: dict[str, Bundle]
    ) -> Generator[tuple[PlayedSeries, bool], None, None]:
        """Play series in parallel, and yield them in order of number.

        Each comes with True if it was played now, or False if it was recalled from an interrupted run.
        """
        for first in series:
            if self.run and (earlier := self.run.recall(first)):
                yield earlier, False
                continue
            early: dict[int, tuple[Series, SeriesRecord]] = {}
            due = first.number
            with closing(self.pool.run(chain([first], series), bundles.__getitem__)) as ended:
                for one, record in ended:
                    early[one.number] = one, record
                    while due in early:
                        yield PlayedSeries(*early.pop(due)), True
                        due += 1


def mean_outcomes(sides: Iterable[Side]) -> list[tuple[float, float]]:
    """Return the mean result and mean luck of the first games, the second games and so on of some series.

    The series must share their dice.
    """
    by_place = zip(*(side.outcomes() for side in sides), strict=True)
    return [(fmean(result for result, _ in games), fmean(luck for _, luck in games)) for games in by_place]
