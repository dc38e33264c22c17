"""Challenges: the short unrated matches that a competitor may ask for, and the job that plays them."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from arena.bots import Submission
from arena.bots.house import MASTER, house_bots, master_files
from arena.contest import own_submissions
from arena.contest.jobs import JobWithPool, log_failure
from arena.contest.uploads import is_in_last_hour, minutes_to_wait
from arena.errors import Refusal
from arena.games import find_game
from arena.games.dice import new_secret
from arena.people import entries
from arena.play import lookup
from arena.play.lookup import Bot
from arena.play.match import play_match
from arena.play.session import Session
from arena.reports import cache_paths
from arena.runner.pools import Pool
from arena.store import bots, challenges
from arena.store.bots import Version
from arena.store.challenges import Challenge, ChallengeGame
from arena.store.contest import Contest, check_qualified
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.text import counted

GAMES = 10
MOST_KEPT = 20  # how many of a competitor's challenges are kept, unless more are from the last hour


class Opponents(NamedTuple):
    """The bots that a competitor may challenge."""

    house: list[str]
    entries: list[Version]  # other competitors' entries
    own: list[Version]


class NamedChallenge(NamedTuple):
    """A challenge with its bots' current names, and its place in the queue."""

    challenge: Challenge
    bot: str
    rival: str
    place: int | None  # in the queue of everyone's challenges, where 1 is being played


class ChallengeOverview(NamedTuple):
    """What a competitor's Challenges page shows for one game."""

    rivals: Opponents
    matches: list[NamedChallenge]  # newest first
    left: int  # how many more they may ask for this hour
    waiting: bool  # whether one of theirs, in any game, has yet to be played


def overview(workspace: Workspace, contest: Contest, competitor: Competitor, game: str) -> ChallengeOverview:
    with workspace.db.reading() as sql:
        asked = challenges.asked_by(sql, competitor.id)
        return ChallengeOverview(
            rivals=_rivals(workspace, sql, competitor, game),
            matches=[_named(sql, one) for one in reversed(asked) if one.game == game],
            left=max(0, contest.challenges_per_hour - len(_recent(asked))),
            waiting=any(one.state == "queued" for one in asked),
        )


def ask(workspace: Workspace, contest: Contest, competitor: Competitor, version_id: int, rival: str) -> int:
    """Queue a challenge, and return its id. `rival` is a house bot's name, or @ and a version's id.

    If the same challenge is waiting already, as after a double tap, that one's id is returned.
    """
    check_qualified(competitor)
    with workspace.db.writing() as sql:
        version = own_submissions.own_version(sql, competitor, version_id)
        rivals = _rivals(workspace, sql, competitor, contest.conditions(version.game).game)
        offered: dict[str, int | str] = {f"@{other.id}": other.id for other in (*rivals.entries, *rivals.own)}
        offered |= {name: name for name in rivals.house}
        if rival not in offered:
            raise Refusal("not_found", "That opponent is no longer in play. Choose another.")
        asked = challenges.asked_by(sql, competitor.id)
        for one in asked:
            sides = one.version_id, one.rival_id or one.house_bot
            if one.state == "queued" and sides == (version.id, offered[rival]):
                return one.id
        _check_room(contest, asked)
        challenges.remove(sql, [one.id for one in asked[: 1 - MOST_KEPT] if one not in _recent(asked)])
        return challenges.add(sql, competitor.id, version.game, version.id, offered[rival])


def load(
    workspace: Workspace, competitor: Competitor, number: int
) -> tuple[NamedChallenge, list[ChallengeGame]]:
    """Return a challenge and its games. Raises Refusal unless this competitor asked for it."""
    with workspace.db.reading() as sql:
        for challenge in challenges.asked_by(sql, competitor.id):
            if challenge.id == number:
                match = _named(sql, challenge)
                seatings = (match.bot, match.rival), (match.rival, match.bot)
                played_games = [
                    (seat, cache_paths.hidden_in_game(saved, workspace.cache))
                    for seat, saved in challenges.games_of(sql, number)
                ]
                return match, [
                    ChallengeGame(seat, replace(saved, names=seatings[seat])) for seat, saved in played_games
                ]
    raise Refusal("not_found", f"You have no challenge {number}. Only your latest {MOST_KEPT} are kept.")


def _rivals(workspace: Workspace, sql: Connection, competitor: Competitor, game: str) -> Opponents:
    own = sorted(entries.own_versions(sql, competitor.id, game), reverse=True)
    holder = bots.find(sql, game, MASTER, 1)
    has_master = master_files(find_game(game), workspace.folder) and (holder is None or holder.house)
    return Opponents(
        house=[*house_bots(find_game(game)), *([MASTER] if has_master else [])],
        entries=[version for version in bots.active(sql, game) if not version.house and version not in own],
        own=own,
    )


def _named(sql: Connection, challenge: Challenge) -> NamedChallenge:
    rival = bots.get(sql, challenge.rival_id).label if challenge.rival_id else str(challenge.house_bot)
    place = challenges.queue(sql).index(challenge) + 1 if challenge.state == "queued" else None
    return NamedChallenge(challenge, bots.get(sql, challenge.version_id).label, rival, place)


def _recent(asked: list[Challenge]) -> list[Challenge]:
    return [one for one in asked if is_in_last_hour(one.asked_at)]


def _check_room(contest: Contest, asked: list[Challenge]) -> None:
    """Raise Refusal if a competitor has used up the hour's challenges, or has one waiting."""
    if not (quota := contest.challenges_per_hour):
        raise Refusal("closed", "This contest has no challenges.")
    if minutes := minutes_to_wait((one.asked_at for one in asked), quota):
        raise Refusal(
            "rate",
            f"You may have {counted(quota, 'challenge')} an hour. Try again in {counted(minutes, 'minute')}.",
        )
    if any(one.state == "queued" for one in asked):
        raise Refusal("rate", "Your last challenge has not been played yet. Wait for it to end.")


class ChallengePlayer(JobWithPool):
    """Plays challenges one at a time, in the order in which they were asked for."""

    def __init__(self, workspace: Workspace, contest: Contest, new_pool: Callable[[], Pool]) -> None:
        super().__init__("Playing challenges", new_pool)
        self._workspace, self._db, self._contest = workspace, workspace.db, contest

    def step(self) -> bool:
        with self._db.reading() as sql:
            if not (waiting := challenges.queue(sql)):
                return False
        pool = self.pool  # if no pool can be started, the challenge stays queued
        try:
            played_games = self._play(pool, waiting[0])
        except Exception as error:  # only logged, as it may quote the opponent's source
            log_failure(f"Challenge {waiting[0].id}", error)
            self.release()
            played_games = []
        with self._db.writing() as sql:
            challenges.settle(sql, waiting[0].id, played_games)
        return True

    def _play(self, pool: Pool, challenge: Challenge) -> list[ChallengeGame]:
        """Play a challenge, and return its games to be stored.

        The games leave out the log of an opponent that is not the challenger's own, and both bots' names.
        """
        with self._db.reading() as sql:
            own = {version.id for version in entries.own_versions(sql, challenge.competitor_id)}
        session = Session(pool, self._contest.conditions(challenge.game), new_secret(None))
        sides = play_match(session, self._stored(challenge.version_id), self._rival(challenge), GAMES)
        return [
            ChallengeGame(
                seat, replace(saved.seen_by((0, 1) if challenge.rival_id in own else (seat,)), names=("", ""))
            )
            for played, seat in sides
            for saved in played.games()
        ]

    def _rival(self, challenge: Challenge) -> Bot:
        if challenge.rival_id:
            return self._stored(challenge.rival_id)
        with self._db.reading() as sql:
            kept = bots.find(sql, challenge.game, str(challenge.house_bot))  # the contest's own version
        if kept and kept.house:
            return self._stored(kept.id)
        return lookup.find(self._workspace, challenge.game, str(challenge.house_bot))

    def _stored(self, version_id: int) -> Bot:
        with self._db.reading() as sql:
            version = bots.get(sql, version_id)
            bot = Submission(version.name, version.language, bots.bundle(sql, version.digest))
        return Bot(version.label, bot, version.house)
