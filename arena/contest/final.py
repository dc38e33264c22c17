"""Decides when a contest's final may be played, and who plays in it."""

from collections.abc import Callable

from arena.errors import ArenaError
from arena.people import competitors, entries
from arena.play.entries import everyone
from arena.records.record import Conditions
from arena.runner.pools import Pool
from arena.store import people as stored
from arena.store import submissions
from arena.store.bots import Version
from arena.store.contest import Contest, hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.text import counted


def finished_contest(workspace: Workspace, game: str | None) -> tuple[Contest, Conditions]:
    """Return the hosted contest and the conditions of one game's final, if the final may be played now."""
    if (contest := hosted_contest(workspace)) is None:
        raise ArenaError(
            f"No contest has been served from {workspace.folder}. Name the contest's results folder, "
            "or run `arena serve` once."
        )
    conditions = contest.conditions(game)
    check_over(workspace, contest)
    return contest, conditions


def check_over(workspace: Workspace, contest: Contest) -> None:
    """Raise an error if a deadline or an extension has yet to pass, or a submission has yet to be checked."""
    if contest.deadline and contest.is_open():
        raise ArenaError(
            f"The contest is open until {contest.deadline_text}. Wait, or restart `arena serve` with an "
            "earlier deadline. `arena tournament` plays at any time."
        )
    with workspace.db.reading() as sql:
        for one in _competitors(sql):
            if contest.deadline and contest.is_open(one) and not (one.disqualified or one.team_id):
                raise ArenaError(
                    f"{competitors.label(one)} has an extension until {one.deadline:%F %T} UTC. "
                    "Wait, or shorten it."
                )
        if waiting := len(submissions.queue(sql)):
            raise ArenaError(
                f"The queue still has {counted(waiting, 'submission')}. Let `arena serve` finish checking."
            )


def finalists(
    workspace: Workspace, pool: Pool, contest: Contest, game: str, notify: Callable[[str], None]
) -> list[Version]:
    """Return the house bots, and each competitor's entry unless it is retired."""
    with workspace.db.writing() as sql:
        numbers = [one.id for one in stored.every_competitor(sql)]
        entries.update_all(sql, contest)
        entered = [entries.entry(sql, number, game, contest) for number in numbers]
    in_play = everyone(workspace, pool, game, notify)
    for version in entered:
        if version and version.retired:
            notify(f"Left out {version.label}: it is retired.")
    return [version for version in in_play if version.house or version in entered]


def _competitors(sql: Connection) -> list[Competitor]:
    if known := stored.every_competitor(sql):
        return known
    raise ArenaError("This database has no competitors. Use the results folder and database that are served.")
