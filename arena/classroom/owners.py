"""Whose a download's hand-ins are, and who has none."""

from collections.abc import Callable, Sequence
from pathlib import Path

from arena.classroom.download import Download, HandIn, read_download
from arena.errors import ArenaError
from arena.people import competitors
from arena.people.matching import UnmatchedPerson, in_download
from arena.people.roster import Roster
from arena.store import bots
from arena.store import people as stored
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.names import checked_person, name_key, nearest_name

SYSTEM_NAMES = {
    "moodle": "Moodle",
    "canvas": "Canvas",
    "blackboard": "Blackboard",
    "github": "GitHub Classroom",
}


def enrol(
    workspace: Workspace, roster: Roster, downloads: Sequence[Path], notify: Callable[[str], None]
) -> None:
    """Add a roster's people, unless matching them to these downloads would rest on a guessed encoding."""
    if roster.encoding_note:
        for path in downloads:
            roster.check_guess((one.name, one.ident) for one in read_download(path).hand_ins)
        notify(roster.encoding_note)
    competitors.enrol(workspace, roster.people)


def of(workspace: Workspace, download: Download) -> tuple[list[Competitor | None], list[str]]:
    """Who handed each in, added if they are new; and, if there is a roster, those who are not on it.

    Beside a hosted contest, a plain folder's bots are nobody's, or they would replace competitors' entries.
    """
    if download.system == "folder" and hosted_contest(workspace):
        return [None] * len(download.hand_ins), []
    people, strays = {}, []
    with workspace.db.writing() as sql:
        known = stored.every_competitor(sql)
        has_roster = any(one.ident or not one.system for one in known)
        teams = competitors.teams_and_people(known)[0] if download.system == "moodle" else []
        senders = {_key(one): UnmatchedPerson(_name(one, teams), one.ident) for one in download.hand_ins}
        found = in_download(known, list(senders.values()))
        if download.system == "folder":
            found = _with_the_renamed(sql, known, list(senders.values()), found)
        for (key, sender), one in zip(senders.items(), found, strict=True):
            facts = {"system": download.system, "account": sender.ident}
            if one is None:
                if has_roster and download.guessed_encoding and not sender.name.isascii():
                    raise ArenaError(
                        f"{sender.name} is not on the roster, but the download's file names are not UTF-8 "
                        f"and may have been misread as {download.guessed_encoding}. Unpack it on the "
                        "computer that packed it, and give the folder."
                    )
                one = stored.add_competitor(sql, sender.name, **facts)
                strays += [competitors.label(one)] * has_roster
            elif sender.ident:
                one = stored.change_competitor(sql, one, **facts)
            people[key] = one
    return [people[_key(one)] for one in download.hand_ins], strays


def _with_the_renamed(
    sql: Connection, known: list[Competitor], senders: list[UnmatchedPerson], found: list[Competitor | None]
) -> list[Competitor | None]:
    """A plain folder has no IDs, so whoever has a new name is known by their bot's first."""
    owned = stored.owners(sql)
    first = {owned[v.bot_id]: v.hashed_name or v.name for v in bots.versions_of(sql, set(owned))}
    rest = [
        one._replace(name=first[one.id])
        for one in known
        if one.id in first and one not in found and first[one.id] != nearest_name(one.name)
    ]
    unknown = [
        UnmatchedPerson(nearest_name(s.name), None) for s, one in zip(senders, found, strict=True) if not one
    ]
    again = (one and stored.get_competitor(sql, one.id) for one in in_download(rest, unknown))
    return [one or next(again) for one in found]


def students(sql: Connection) -> list[Competitor]:
    """Everyone but the teams."""
    return competitors.teams_and_people(stored.every_competitor(sql))[1]


def missing(workspace: Workspace, game: str) -> list[Competitor]:
    """Those of a roster for whom nothing has ever come in that game."""
    with workspace.db.reading() as sql:
        listed = [one for one in students(sql) if one.ident or not one.system]
        return [
            one
            for one in listed
            if all(r.game != game for r in stored.submissions_of(sql, one.team_id or one.id))
        ]


def _key(hand_in: HandIn) -> str:
    return f"#{hand_in.ident}" if hand_in.ident else name_key(hand_in.name)


def _name(hand_in: HandIn, teams: list[Competitor]) -> str:
    """An older Moodle files a group's work once for each member, as GROUP-NAME."""
    name = hand_in.name
    if all(name_key(team.name) != name_key(name) for team in teams):
        name = min((name.removeprefix(f"{team.name}-") for team in teams), key=len, default="") or name
    try:
        return checked_person(name, "")
    except ArenaError:
        return nearest_name(name)
