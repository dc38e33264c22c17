"""Finds competitors by name or ID, lists them, extends their deadline, and disqualifies them."""

from datetime import datetime
from typing import NamedTuple

from arena.errors import ArenaError
from arena.people import entries
from arena.store import assignments, submissions
from arena.store import people as stored
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.names import name_key
from arena.support.text import excerpt


class Activity(NamedTuple):
    """What one competitor has done so far, for the organiser's list."""

    competitor: Competitor
    team: str
    submissions: int
    bots: dict[str, str]  # by game, the name of their last bot that passed


def entrant_for(sql: Connection, competitor: Competitor) -> Competitor:
    """Return whoever holds a competitor's entry: their team if they have one, or else themselves."""
    return stored.get_competitor(sql, competitor.team_id) if competitor.team_id else competitor


def named(sql: Connection, wanted: str) -> Competitor:
    """Return the one competitor whom `wanted` stands for. Raises ArenaError if there are none or several."""
    if competitor := find(sql, wanted):
        return competitor
    raise ArenaError(f"There is no competitor {excerpt(wanted, 70)!r}. `arena roster` lists them.")


def entrant_named(sql: Connection, wanted: str) -> Competitor:
    """Return the competitor whom `wanted` stands for, or their team if they have one."""
    return entrant_for(sql, named(sql, wanted))


def label(competitor: Competitor) -> str:
    """Return a competitor's name with their ID, which tells them from a namesake."""
    ident = competitor.ident or competitor.account
    return f"{competitor.name} ({ident})" if ident and ident != competitor.name else competitor.name


def extend(workspace: Workspace, wanted: str, until: datetime | None) -> Competitor:
    """Give a competitor, or their team, a deadline of their own. `until` is in UTC, and None removes it."""
    return _change_entrant(workspace, wanted, deadline=until and until.replace(tzinfo=None))


def set_disqualified(workspace: Workspace, wanted: str, disqualified: bool) -> Competitor:
    """Disqualify or reinstate a competitor, or their team. Their games still count for their opponents.

    Reinstating a member also ends a disqualification from before they joined the team.
    """
    if not disqualified:
        with workspace.db.writing() as sql:
            stored.change_competitor(sql, named(sql, wanted), disqualified=False)
    return _change_entrant(workspace, wanted, disqualified=disqualified)


def _change_entrant(workspace: Workspace, wanted: str, **facts: object) -> Competitor:
    with workspace.db.writing() as sql:
        changed = stored.change_competitor(sql, entrant_named(sql, wanted), **facts)
        entries.update(sql, changed.id, hosted_contest(workspace))
    return changed


def activities(workspace: Workspace) -> list[Activity]:
    with workspace.db.reading() as sql:
        everyone = {one.id: one for one in stored.every_competitor(sql)}
        sent = {number: submissions.submissions_of(sql, number) for number in everyone}
    return [
        Activity(
            competitor=one,
            team=everyone[one.team_id].name if one.team_id else "",
            submissions=len(sent[one.id]),
            bots={bot.game: bot.name for bot in sent[one.id] if bot.state == "passed"},
        )
        for one in everyone.values()
    ]


def matching(sql: Connection, wanted: str, assignment_id: int | None = None) -> list[Competitor]:
    """Return the competitors with this name or, failing that, this ID, email, pseudonym or `#number`.

    An ID may also be the number that Moodle gave them for one assignment. With `assignment_id`, only that
    assignment's students, teams and numbers count.
    """
    everyone, key = stored.every_competitor(sql), name_key(wanted)
    if assignment_id is not None:
        enrolled = assignments.class_of(sql, assignment_id)
        inside = {number for one in enrolled for number in (one.competitor_id, one.team_id)}
        everyone = [one for one in everyone if one.id in inside]
    if by_name := [one for one in everyone if name_key(one.name) == key]:
        return by_name
    numbered = assignments.enrolled_as(sql, wanted, assignment_id)
    return [one for one in everyone if one.id in numbered or key in _other_keys(one)]


def _other_keys(one: Competitor) -> set[str]:
    ways = one.ident, one.account, one.email, one.pseudonym, label(one), f"#{one.id}"
    return {name_key(way) for way in ways if way}


def find(sql: Connection, wanted: str, assignment_id: int | None = None) -> Competitor | None:
    """Return the competitor whom `wanted` stands for, or None. Raises ArenaError if there are several."""
    if len(found := matching(sql, wanted, assignment_id)) > 1:
        ways = ", ".join(f"'#{one.id}' for {one.email or label(one)}" for one in found[:5])
        raise ArenaError(f"{excerpt(wanted, 70)!r} could be {len(found)} competitors. Give an ID, or {ways}.")
    return found[0] if found else None


def real_names(workspace: Workspace) -> dict[str, str]:
    """Map the name of each bot that plays under a pseudonym to its owner's name, for the organiser's eyes."""
    with workspace.db.reading() as sql:
        return stored.behind_pseudonyms(sql)


def person_behind(workspace: Workspace, signed_in: Competitor) -> Competitor:
    """Return the person who signed in. For a team's member, `signed_in` is the team."""
    with workspace.db.reading() as sql:
        return stored.get_competitor(sql, signed_in.person_id)
