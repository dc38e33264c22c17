"""Forgets a person: erases their name, source and logs. Their games stay, as others' ratings rest on them."""

import shutil
from typing import NamedTuple

from msgspec.structs import replace

from arena.errors import ArenaError
from arena.people import competitors, entries
from arena.people.roster import parse_roster
from arena.runner.build import discard_builds
from arena.store import assignments, bots, files, games, submissions, tournaments
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.names import names_like

_NAME = "Forgotten"
# What the organiser's unrated commands leave in the results folder, any of which may name the person.
_PRACTICE_FILES = ("practice", "reviews", "replay.html", "tuning.html")


class ErasureCost(NamedTuple):
    """What would be lost by forgetting a person."""

    person: Competitor
    versions: list[Version]
    unverifiable: list[Tournament]  # those whose dice came from the bot's name, which is erased


def cost_of(workspace: Workspace, wanted: str) -> ErasureCost:
    """Return what erasing a person would lose. Raises ArenaError if their bot's tournament is unfinished."""
    with workspace.db.reading() as sql:
        return _cost(sql, competitors.named(sql, wanted))


def forget(workspace: Workspace, person: Competitor) -> None:
    """Erase a person from the database, in one transaction. `remove_traces` must run afterwards."""
    with workspace.db.writing() as sql:
        _, own, unverifiable = _cost(sql, person)
        aliases = {version.id: version.alias for version in own}
        sent = {one.digest for one in submissions.submissions_of(sql, person.id)}
        shared = {version.digest for version in bots.every_version(sql) if version.id not in aliases}
        _remove_from_sheets(sql, person)
        sent |= assignments.forget(sql, person.id)
        digests = sent.union(version.digest for version in own) - shared - assignments.digests(sql)
        for tournament in unverifiable:
            entrants = [
                replace(entrant, name=aliases[version_id], alias="") if version_id in aliases else entrant
                for entrant, version_id in zip(tournament.plan.entrants, tournament.version_ids, strict=True)
            ]
            tournaments.redact(sql, tournament.id, replace(tournament.plan, entrants=entrants))
        for bot in {version.bot_id: version for version in own}.values():
            free = next(name for name in names_like(_NAME) if not bots.find(sql, bot.game, name, 1))
            bots.forget(sql, bot.bot_id, free)
        games.erase_writing(sql, aliases.keys())
        files.erase(sql, digests)
        members = [one for one in stored.every_competitor(sql) if one.team_id == person.id]
        stored.delete_competitor(sql, person.id)
        for member in members:
            entries.update(sql, member.id, hosted_contest(workspace))
        discard_builds(workspace.cache, digests)  # after the commit, nothing says which builds were theirs


def remove_traces(workspace: Workspace) -> None:
    """Delete the files that may name a forgotten person, and the deleted rows that the disk still has."""
    workspace.clear_staging()
    for path in (workspace.folder / name for name in _PRACTICE_FILES):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    workspace.db.compact()


def _remove_from_sheets(sql: Connection, person: Competitor) -> None:
    """Take a person's row out of each course system's sheet that is stored."""
    for assignment in assignments.every_assignment(sql):
        own = [
            one.account for one in assignments.class_of(sql, assignment.id) if one.competitor_id == person.id
        ]
        if own and (sheet := assignments.sheet_of(sql, assignment.id)):
            roster = parse_roster(assignment.name, sheet)
            for row in (one.row for one in roster.people if one.account in own):
                rest = roster.sheet.without(row) if len(roster.people) > 1 else None
                assignments.change(sql, assignment.id, sheet=rest)


def _cost(sql: Connection, person: Competitor) -> ErasureCost:
    own = {version.id: version for version in entries.own_versions(sql, person.id)}
    entered = tournaments.entered_by(sql, {version.bot_id for version in own.values()})
    if unfinished := [one.id for one in entered if one.finished_at is None]:
        raise ArenaError(
            f"Their bot is in tournament {unfinished[0]}, which has not ended. Finish it with "
            "`arena resume` or, if a server is playing it, disqualify them and wait."
        )
    named = [
        one
        for one in entered
        if any(
            version_id in own and entrant.hashed_name != own[version_id].alias
            for entrant, version_id in zip(one.plan.entrants, one.version_ids, strict=True)
        )
    ]
    return ErasureCost(person, list(own.values()), named)
