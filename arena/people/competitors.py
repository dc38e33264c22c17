"""Adding competitors and teams, finding one by name, and changing their deadline or disqualifying them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from arena.errors import ArenaError
from arena.people import entries
from arena.people.matching import UnmatchedPerson, in_roster
from arena.people.roster import Person
from arena.play.lookup import is_reserved
from arena.store import bots
from arena.store import people as stored
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.names import name_key, names_like
from arena.support.text import excerpt


class Activity(NamedTuple):
    """What one competitor has done so far, for the organiser's list."""

    competitor: Competitor
    team: str
    submissions: int
    bots: dict[str, str]  # by game, the name of their last bot that passed


def enrol(
    workspace: Workspace,
    people: Sequence[Person],
    before_commit: Callable[[Connection, list[tuple[Person, Competitor]]], None] | None = None,
) -> int:
    """Add a roster's new people and teams, update the known ones, and return how many people were new.

    `before_commit` is called with the new people, inside the transaction.
    """
    with workspace.db.writing() as sql:
        known_teams, known = teams_and_people(stored.every_competitor(sql))
        teams, new = {name_key(one.name): one.id for one in known_teams}, []
        found = in_roster(known, [UnmatchedPerson(person.name, person.ident) for person in people])
        for person, one in zip(people, found, strict=True):
            if person.team and (key := name_key(person.team)) not in teams:
                # The team may be stored already, from a hand-in that a download had under its name.
                same = [other for other in known if name_key(other.name) == key and other not in found]
                teams[key] = (same[0] if same else stored.add_competitor(sql, person.team)).id
            facts = {"ident": person.ident, "team_id": teams.get(name_key(person.team))}
            if one is None:
                new.append((person, stored.add_competitor(sql, person.name, **facts)))
                continue
            facts["name"] = one.system and not one.ident and person.name  # a roster spells a name better
            if given := {name: fact for name, fact in facts.items() if fact}:
                stored.change_competitor(sql, one, **given)
            if person.team:
                entries.update(sql, one.id, hosted_contest(workspace))
        if new and before_commit:
            before_commit(sql, new)
    return len(new)


def teams_and_people(everyone: Sequence[Competitor]) -> tuple[list[Competitor], list[Competitor]]:
    team_ids = {one.team_id for one in everyone}
    teams = [one for one in everyone if one.id in team_ids]
    return teams, [one for one in everyone if one.id not in team_ids]


def entrant_for(sql: Connection, competitor: Competitor) -> Competitor:
    """Return whoever holds a competitor's entry: their team if they have one, or else themselves."""
    return stored.get_competitor(sql, competitor.team_id) if competitor.team_id else competitor


def named(sql: Connection, wanted: str) -> Competitor:
    """Return the one competitor whom `wanted` stands for. Raises ArenaError if there are none or several."""
    if competitor := find(sql, wanted):
        return competitor
    raise ArenaError(f"There is no competitor {excerpt(wanted, 70)!r}. `arena roster` lists them.")


def label(competitor: Competitor) -> str:
    """Return a competitor's name with their ID, which tells them from a namesake."""
    ident = competitor.account or competitor.ident
    return f"{competitor.name} ({ident})" if ident and ident != competitor.name else competitor.name


def bot_name(sql: Connection, competitor: Competitor, game: str, adopt: bool = False) -> str:
    """Return a name for a competitor's bot: their pseudonym, or a free name like their own.

    With `adopt`, the name of a stored bot that belongs to nobody counts as free.
    """
    owners = stored.owners(sql)
    own = {name_key(r.name) for r in stored.submissions_of(sql, competitor.id) if r.state == "queued"}

    def is_free(name: str) -> bool:
        if found := bots.find(sql, game, name, 1):
            return not found.house and owners.get(found.bot_id, adopt and competitor.id) == competitor.id
        taken = is_reserved(game, name) or stored.is_claimed(sql, game, name)
        return name_key(name) in own or not taken

    return competitor.pseudonym or next(filter(is_free, names_like(competitor.name)))


def extend(workspace: Workspace, wanted: str, until: datetime | None) -> Competitor:
    """Give a competitor, or their team, a deadline of their own. `until` is in UTC, and None removes it."""
    return _change_entrant(workspace, wanted, deadline=until and until.replace(tzinfo=None))


def set_disqualified(workspace: Workspace, wanted: str, disqualified: bool) -> Competitor:
    """Disqualify or reinstate a competitor, or their team. Their games still count for their opponents."""
    return _change_entrant(workspace, wanted, disqualified=disqualified)


def _change_entrant(workspace: Workspace, wanted: str, **facts: object) -> Competitor:
    with workspace.db.writing() as sql:
        changed = stored.change_competitor(sql, entrant_for(sql, named(sql, wanted)), **facts)
        entries.update(sql, changed.id, hosted_contest(workspace))
    return changed


def activities(workspace: Workspace) -> list[Activity]:
    with workspace.db.reading() as sql:
        everyone = {one.id: one for one in stored.every_competitor(sql)}
        receipts = {number: stored.submissions_of(sql, number) for number in everyone}
    return [
        Activity(
            competitor=one,
            team=everyone[one.team_id].name if one.team_id else "",
            submissions=len(receipts[one.id]),
            bots={receipt.game: receipt.name for receipt in receipts[one.id] if receipt.state == "passed"},
        )
        for one in everyone.values()
    ]


def matching(sql: Connection, wanted: str) -> list[Competitor]:
    """Return the competitors with this name or, failing that, this ID, pseudonym or `#number`."""
    everyone, key = stored.every_competitor(sql), name_key(wanted)
    return [one for one in everyone if name_key(one.name) == key] or [
        one
        for one in everyone
        if key
        in (name_key(way) for way in (one.ident, one.account, one.pseudonym, label(one), f"#{one.id}") if way)
    ]


def find(sql: Connection, wanted: str) -> Competitor | None:
    """Return the competitor whom `wanted` stands for, or None. Raises ArenaError if there are several."""
    if len(found := matching(sql, wanted)) > 1:
        ways = ", ".join(f"'#{one.id}' for {label(one)}" for one in found[:5])
        raise ArenaError(f"{excerpt(wanted, 70)!r} could be {len(found)} competitors. Give an ID, or {ways}.")
    return found[0] if found else None
