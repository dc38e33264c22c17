"""Unrated matches: whom a competitor may challenge and how often, and what they see of the result."""

from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace

from arena.contest import submissions
from arena.errors import Refusal
from arena.games import find_game
from arena.people import entries
from arena.store import bots, challenges
from arena.store.bots import Version
from arena.store.challenges import Bout, Challenge
from arena.store.contest import Contest, check_qualified
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.tables import now
from arena.store.workspace import Workspace
from arena.support.resources import MASTER, house_bots, master_files
from arena.support.text import counted

GAMES = 10
MOST_KEPT = 20  # of one competitor's, beside those of the last hour
_HOUR = timedelta(hours=1)


class Rivals(NamedTuple):
    house: list[str]
    entries: list[Version]  # the others'
    own: list[Version]


class Match(NamedTuple):
    """A challenge, with the names that its bots have now."""

    challenge: Challenge
    bot: str
    rival: str


class Board(NamedTuple):
    rivals: Rivals
    matches: list[Match]  # newest first
    left: int  # of this hour's
    waiting: bool  # for one, in any game


def board(workspace: Workspace, contest: Contest, competitor: Competitor, game: str) -> Board:
    with workspace.db.reading() as sql:
        asked = challenges.asked_by(sql, competitor.id)
        return Board(
            rivals=_rivals(sql, competitor, game),
            matches=[_named(sql, one) for one in reversed(asked) if one.game == game],
            left=max(0, contest.challenges_per_hour - len(_recent(asked))),
            waiting=any(one.state == "queued" for one in asked),
        )


def ask(workspace: Workspace, contest: Contest, competitor: Competitor, version_id: int, rival: str) -> int:
    """Queues one, and returns its id. The rival is a house bot's name, or @ and a version's id."""
    check_qualified(competitor)
    with workspace.db.writing() as sql:
        version = submissions.own_version(sql, competitor, version_id)
        rivals = _rivals(sql, competitor, contest.conditions(version.game).game)
        offered: dict[str, int | str] = {f"@{other.id}": other.id for other in (*rivals.entries, *rivals.own)}
        offered |= {name: name for name in rivals.house}
        if rival not in offered:
            raise Refusal("not_found", "That opponent is no longer in play. Choose another.")
        asked = challenges.asked_by(sql, competitor.id)
        _check_room(contest, asked)
        challenges.remove(sql, [one.id for one in asked[: 1 - MOST_KEPT] if one not in _recent(asked)])
        return challenges.add(sql, competitor.id, version.game, version.id, offered[rival])


def load(workspace: Workspace, competitor: Competitor, number: int) -> tuple[Match, list[Bout]]:
    """Only for whoever asked for it."""
    with workspace.db.reading() as sql:
        for challenge in challenges.asked_by(sql, competitor.id):
            if challenge.id == number:
                match = _named(sql, challenge)
                seatings = (match.bot, match.rival), (match.rival, match.bot)
                bouts = challenges.bouts_of(sql, number)
                return match, [Bout(seat, replace(saved, names=seatings[seat])) for seat, saved in bouts]
    raise Refusal("not_found", f"You have no challenge {number}. Only your latest {MOST_KEPT} are kept.")


def _rivals(sql: Connection, competitor: Competitor, game: str) -> Rivals:
    own = sorted(entries.own_versions(sql, competitor.id, game), reverse=True)
    holder = bots.find(sql, game, MASTER, 1)
    has_master = master_files(find_game(game)) and (holder is None or holder.house)
    return Rivals(
        house=[*house_bots(find_game(game)), *([MASTER] if has_master else [])],
        entries=[version for version in bots.active(sql, game) if not version.house and version not in own],
        own=own,
    )


def _named(sql: Connection, challenge: Challenge) -> Match:
    rival = bots.get(sql, challenge.rival_id).label if challenge.rival_id else str(challenge.house_bot)
    return Match(challenge, bots.get(sql, challenge.version_id).label, rival)


def _recent(asked: list[Challenge]) -> list[Challenge]:
    return [one for one in asked if one.asked_at > now() - _HOUR]


def _check_room(contest: Contest, asked: list[Challenge]) -> None:
    share, recent = contest.challenges_per_hour, _recent(asked)
    if not share:
        raise Refusal("closed", "This contest has no challenges.")
    if len(recent) >= share:
        minutes = int((recent[-share].asked_at + _HOUR - now()).total_seconds() // 60) + 1
        raise Refusal(
            "rate",
            f"You may have {counted(share, 'challenge')} an hour. Try again in {counted(minutes, 'minute')}.",
        )
    if any(one.state == "queued" for one in asked):
        raise Refusal("rate", "Your last challenge has not been played yet. Wait for it to end.")
