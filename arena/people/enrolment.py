"""Adds the people in a roster or a download to the stored competitors, or finds them there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from arena.errors import ArenaError
from arena.people import competitors, entries
from arena.people.matching import Identity, Matched, is_placeholder, match
from arena.people.roster import Person
from arena.store import people as stored
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.support.names import folded, name_key


def enrol(
    sql: Connection,
    people: Sequence[Person],
    contest: Contest | None,
    moodle_numbers: Mapping[int, str] | None = None,
) -> list[Competitor]:
    """Store a roster's people and teams, and return the competitor that each person is.

    `moodle_numbers` gives, by competitor id, the numbers that Moodle uses in the roster's assignment.
    """
    numbers, teams = moodle_numbers or {}, _teams(sql, people)
    known = [one for one in stored.every_competitor(sql) if not one.is_team]
    enrolled = []
    for person, one in zip(people, _recognised(people, known, numbers), strict=True):
        facts = _facts(person)
        if one is None:
            one = stored.add_competitor(sql, person.name, listed=True, **facts)
        else:
            is_named = not is_placeholder(person.name, person.account)
            is_unsure = one.name_guessed or not one.listed or is_placeholder(one.name, numbers.get(one.id))
            if is_named and is_unsure and not (person.name_guessed or one.former_name):
                facts["name"] = person.name
            else:
                del facts["name_guessed"]
            one = stored.change_competitor(sql, one, listed=True, **facts)
        if person.team is not None:
            one = set_team(sql, one, teams.get(name_key(person.team)), contest)
        enrolled.append(one)
    return enrolled


def add_sender(sql: Connection, person: Person) -> Competitor:
    """Add someone who is on no roster, but has handed in."""
    return stored.add_competitor(sql, person.name, **_facts(person))


def set_team(sql: Connection, one: Competitor, team_id: int | None, contest: Contest | None) -> Competitor:
    """Put a competitor in a team, or in none, and update which of their bots is in play."""
    if one.team_id != team_id:
        one = stored.change_competitor(sql, one, team_id=team_id)
        entries.update(sql, one.id, contest)
    return one


def _facts(person: Person) -> dict[str, object]:
    """Return the database columns to store for a person.

    Moodle's participant number is left out, as it changes with each assignment.
    """
    facts = {"ident": person.ident, "email": person.email}
    if person.account and person.system != "moodle":
        facts |= {"system": person.system, "account": person.account}
    return {name: fact for name, fact in facts.items() if fact} | {"name_guessed": person.name_guessed}


def _teams(sql: Connection, people: Sequence[Person]) -> dict[str, int]:
    """Store a roster's new teams, and map every team's normalised name to its competitor id."""
    everyone, members = stored.every_competitor(sql), {folded(person.name) for person in people}
    # A group that handed in before there was a roster is stored as if it were a person.
    groups = {folded(one.name): one for one in everyone if not (one.listed or folded(one.name) in members)}
    teams = {name_key(one.name): one.id for one in everyone if one.is_team}
    for name in (person.team for person in people if person.team):
        if name_key(name) not in teams:
            team = groups.pop(folded(name), None) or stored.add_competitor(sql, name)
            stored.change_competitor(sql, team, name=name, is_team=True, listed=True, account=None)
            teams[name_key(name)] = team.id
    return teams


def _recognised(
    people: Sequence[Person], known: Sequence[Competitor], numbers: Mapping[int, str]
) -> list[Competitor | None]:
    """Return the competitor that each person is, or None for someone new. Raises ArenaError if unsure."""
    identities = [Identity.of(one, numbers.get(one.id)) for one in known]
    outcomes = match(list(map(Identity.of, people)), identities, changeable=("email", "moodle"))
    places = [_decided(person, outcome, known) for person, outcome in zip(people, outcomes, strict=True)]
    _pair_bare_namesakes(people, outcomes, identities, places)
    listed: dict[int, Person] = {}
    for person, place in zip(people, places, strict=True):
        if place is not None and (other := listed.setdefault(place, person)) is not person:
            raise ArenaError(
                f"The roster's {other.name} and {person.name} both have an ID of "
                f"{competitors.label(known[place])}, who is stored already. Correct the roster's IDs."
            )
    new = [person for person, place in zip(people, places, strict=True) if place is None]
    _check_none_is_misread(new, [one for place, one in enumerate(known) if place not in listed])
    return [None if place is None else known[place] for place in places]


def _decided(person: Person, outcome: Matched, known: Sequence[Competitor]) -> int | None:
    """Return the index in `known` of the competitor that a person is, or None if none is found.

    A matching ID is enough even if the name has changed, unless that name is another competitor's.
    """
    if outcome.doubt != "id and name disagree":
        return outcome.found
    if len(outcome.by_id) == 1 and not outcome.by_name:
        return outcome.by_id[0]
    both = " and ".join(competitors.label(known[place]) for place in (*outcome.by_id, *outcome.by_name)[:2])
    raise ArenaError(
        f"The roster's {person.name} ({person.account or person.ident}) could be either of two stored "
        f"competitors: {both}. Correct the roster, or rename one with `arena competitor`."
    )


def _pair_bare_namesakes(
    people: Sequence[Person], outcomes: list[Matched], known: list[Identity], places: list[int | None]
) -> None:
    """Match people who share a name and have no ID to their stored namesakes, in order, filling `places`.

    This lets a plain list of names be read again without adding anyone twice.
    """
    groups = defaultdict(list)
    for place, (person, outcome) in enumerate(zip(people, outcomes, strict=True)):
        if outcome.doubt == "namesakes" and not (person.ident or person.account):
            groups[outcome.by_name].append(place)
    for candidates, namesakes in groups.items():
        if len(namesakes) == 1:
            raise ArenaError(
                f"{len(candidates)} stored competitors are called {people[namesakes[0]].name}. Give the "
                "roster a column headed ID or email, to say which is meant."
            )
        for place, candidate in zip(namesakes, candidates, strict=False):
            places[place] = None if known[candidate].ids else candidate


def _check_none_is_misread(new: list[Person], unlisted: list[Competitor]) -> None:
    """Refuse to add someone who may be stored already, with their name decoded in another text encoding."""
    doubtful = [one for one in unlisted if not one.name.isascii()]
    for person in (person for person in new if not person.name.isascii()):
        for one in (one for one in doubtful if not (one.ident and person.ident)):
            if person.name_guessed:
                raise ArenaError(
                    f"The roster is not UTF-8, so its {person.name} may be a misreading of {one.name}, who "
                    "is stored already. Save the sheet as CSV UTF-8, and try again."
                )
            if one.name_guessed:
                raise ArenaError(
                    f"{one.name} came from a roster that was not UTF-8, and may be a misreading of "
                    f"{person.name}. Correct or confirm that name by renaming them with `arena competitor`."
                )
