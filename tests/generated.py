"""Fills a database with invented bots and tournaments, through the store's own functions.

The games are real: legal moves chosen at random, with the dice of the tournament's secret, so they replay
and verify. Only the bots are invented. Each has a skill, and its games are picked to be won as often as
that skill says. No bot process runs, so the times are drawn at random.
"""

import random
from collections import defaultdict
from statistics import NormalDist

import msgspec

from arena.analysis.series import game_luck, path_of
from arena.bots import Bundle, Submission
from arena.games import find_game
from arena.games.table import Table
from arena.play.running import Settings, draw_up
from arena.records.protocol import Limits
from arena.records.record import Analysis, Conditions, GameRecord, LogEntry, game_digest, game_key
from arena.records.remarks import Remark
from arena.schedule.walk import TournamentSchedule
from arena.stats.rating import BETA
from arena.store import bots, games, tournaments

# None of these may ever be published.
SOURCE, LOG, DETAIL, NOTE = "private-source", "private-log", "private-detail", "private-note"
_LANGUAGES = ("python", "python", "javascript", "c", "rust", "python", "go", "java")
_MOODS = "lucky bold sly patient loaded reckless steady wily humble grand quiet swift stubborn merry"
_BEASTS = "otter heron badger magpie lynx newt walrus gecko marten plover yak wombat tapir ibis vole"
_TRIES = 6  # to find a game with the wanted winner


def names(count):
    every = [f"{mood}-{beast}" for mood in _MOODS.split() for beast in _BEASTS.split()]
    return random.Random(0).sample(every, count)


class Generator:
    """With `quick`, a few real games are dealt out again and again under one key a tournament, for a
    long history. Those replay, but do not verify. With `luck`, the game's evaluator works out each game's."""

    def __init__(
        self, workspace, game="battle", options=None, sandboxed=True, quick=False, seed=0, luck=False
    ):
        self.workspace, self.game, self.quick = workspace, find_game(game)(options), quick
        self.conditions = Conditions.of(self.game, Limits(), sandboxed)
        self.rng = random.Random(seed)
        self.skills, self.crashes = {}, {}  # by version id
        self.luck = luck
        self._stock, self._lucks = defaultdict(list), {}

    def bot(self, name, skill=0.0, crashes=0.0):
        """A new bot, or a new version of one. `crashes` is the share of its games that it forfeits."""
        bundle = Bundle.of({"bot.py": f"# {SOURCE} {name} {self.rng.random()}".encode()})
        language = _LANGUAGES[len(name) % len(_LANGUAGES)]
        with self.workspace.db.writing() as sql:
            version = bots.submit(sql, self.game.name, Submission(name, language, bundle))
        self.skills[version.id], self.crashes[version.id] = skill, crashes
        return version

    def bots(self, count, spread=3.0):
        return [self.bot(name, self.rng.gauss(0, spread)) for name in names(count)]

    def tournament(self, entered, most_series=None, **settings):
        """Takes the fields of `Settings`. With `most_series`, it is left unfinished after that many."""
        settings = Settings(self.conditions, **settings)
        secret, sandbox = self.rng.randbytes(32), "landlock" if self.conditions.sandboxed else "none"
        with self.workspace.db.writing() as sql:
            plan, entered = draw_up(sql, settings, entered)
            begun = tournaments.create(
                sql, plan, [version.id for version in entered], secret, sandbox, settings.title, settings.lane
            )
            schedule = TournamentSchedule(plan, secret)
            self._stock.clear()
            for scheduled in (scheduled for round_series in schedule.rounds() for scheduled in round_series):
                if scheduled.series.number == most_series:
                    return begun
                if self.quick:
                    scheduled = scheduled._replace(
                        series=msgspec.structs.replace(scheduled.series, key=secret)
                    )
                seated = [begun.version_ids[entrant] for entrant in scheduled.seats]
                keys = [game_key(scheduled.series.key, place) for place in range(scheduled.series.games)]
                records = [self._record(key, seated) for key in keys]
                analysis = Analysis(1, list(map(self._luck_of, keys, records)), []) if self.luck else None
                schedule.score(scheduled, games.save(sql, begun, scheduled, records, analysis))
            tournaments.finish(sql, begun)
            return tournaments.get(sql, begun.id)

    def _record(self, key, seated):
        for seat, version in enumerate(seated):
            if self.rng.random() < self.crashes[version]:
                digest, logs = game_digest([], Table(self.game, key).state), [LogEntry(seat, 0, LOG)]
                written = {"detail": DETAIL, "logs": logs, "remarks": [Remark(seat, 1, NOTE)]}
                return GameRecord(1 - seat, digest=digest, reason="crash", **written)
        gap = self.skills[seated[0]] - self.skills[seated[1]]
        wanted = int(self.rng.random() > NormalDist(0, BETA * 2**0.5).cdf(gap))
        stock = self._stock[key] if self.quick else []
        while len(stock) < _TRIES and not any(record.winner == wanted for record in stock):
            stock.append(self._random_game(key))
        record = next((record for record in stock if record.winner == wanted), stock[0])
        slowest = tuple(self.rng.randrange(60, 900) for _ in seated)
        spent = tuple(
            most + self.rng.randrange(40 * n + 1) for most, n in zip(slowest, record.moves, strict=True)
        )
        return msgspec.structs.replace(record, time_us=spent, slowest_us=slowest)

    def _luck_of(self, key, record):
        if (key, record.digest) not in self._lucks:
            table = Table(self.game, key)
            path = path_of(table, record.actions)
            self._lucks[key, record.digest] = game_luck(
                table.game.evaluator(self.workspace.cache).swings(path)
            )
        return self._lucks[key, record.digest]

    def _random_game(self, key):
        table, actions, moves = Table(self.game, key), [], [0, 0]
        while (seat := table.state["to_move"]) is not None:
            legal = table.game.legal(table.state)
            actions.append(self.rng.randrange(len(legal)))
            moves[seat] += 1
            table.act(legal[actions[-1]])
        return GameRecord(
            table.game.winner(table.state), actions, game_digest(actions, table.state), tuple(moves)
        )
