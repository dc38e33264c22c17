"""The names under which competitors' bots appear in public: renaming a competitor, and pseudonyms."""

import re
import secrets
from collections.abc import Iterator, Sequence
from itertools import chain, count

from arena.errors import ArenaError
from arena.people import competitors, entries
from arena.play.lookup import RESERVED, is_reserved
from arena.store import bots, submissions
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.names import checked_name, checked_person, name_key, names_like, nearest_name

_COLOURS = (
    "Amber Azure Coral Crimson Golden Indigo Ivory Jade Lilac Ochre Olive Russet Silver Teal Umber Violet"
)
_ANIMALS = "Badger Crane Falcon Gecko Heron Ibex Kestrel Lemur Lynx Marten Newt Otter Puffin Raven Tapir Wren"


def rename(workspace: Workspace, wanted: str, name: str) -> Competitor:
    """Rename a competitor, and any bot of theirs that is named after them."""
    with workspace.db.writing() as sql:
        before = competitors.named(sql, wanted)
        after = stored.change_competitor(
            sql,
            before,
            name=checked_person(name, "Choose another."),
            former_name=before.former_name or before.name,
            name_guessed=False,
        )
        if _shows_name(before):
            taken = _taken_names(sql, but=after)
            free = next(name for name in names_like(after.name) if name_key(name) not in taken)
            return _apply_pseudonym(sql, after, free)
        for bot in _own_bots(sql, before):
            if not before.pseudonym and _is_named_after(bot.name, before):
                _rename_bot(sql, after, bot, after.name)
    return after


def give_pseudonym(workspace: Workspace, wanted: str, pseudonym: str) -> Competitor:
    """Make a pseudonym the name of all the bots of a competitor, or of their team."""
    pseudonym = checked_name(pseudonym, "Choose another.")
    with workspace.db.writing() as sql:
        one = competitors.entrant_named(sql, wanted)
        if name_key(pseudonym) in _taken_names(sql, but=one):
            raise ArenaError(f"The name {pseudonym} is taken. Choose another.")
        return _apply_pseudonym(sql, one, pseudonym)


def give_pseudonyms(workspace: Workspace) -> list[Competitor]:
    """Give a pseudonym to everyone whose bots would show their real name."""
    with workspace.db.writing() as sql:
        return draw(sql, [one for one in _with_bots(sql) if not one.pseudonym or _shows_name(one)])


def draw(sql: Connection, people: Sequence[Competitor]) -> list[Competitor]:
    """Give each of these competitors a new pseudonym. The draw is random, so its order reveals nobody."""
    free = _free_pseudonyms(sql)
    shuffled = secrets.SystemRandom().sample(people, len(people))
    return sorted(_apply_pseudonym(sql, one, next(free)) for one in shuffled)


def show_real_names(workspace: Workspace) -> int:
    """Replace pseudonyms with their owners' real names, and return how many competitors were changed."""
    with workspace.db.writing() as sql:
        people = [one for one in _with_bots(sql) if one.pseudonym and not _shows_name(one)]
        taken = {name_key(version.name) for version in bots.every_version(sql)} | set(RESERVED)
        for one in people:
            name = next(name for name in names_like(one.name) if name_key(name) not in taken)
            taken.add(name_key(name))
            _apply_pseudonym(sql, one, name)
    return len(people)


def default_bot_name(sql: Connection, competitor: Competitor, game: str) -> str:
    """Return a name for a bot whose author chose none. A name that came from a roster is kept private."""
    if competitor.listed:
        return next(_free_pseudonyms(sql))
    owners = submissions.owners(sql)
    own = {name_key(r.name) for r in submissions.submissions_of(sql, competitor.id) if r.state == "queued"}

    def is_free(name: str) -> bool:
        if found := bots.find(sql, game, name, 1):
            return owners.get(found.bot_id) == competitor.id
        return name_key(name) in own or not (
            is_reserved(game, name) or submissions.is_claimed(sql, game, name)
        )

    return next(filter(is_free, names_like(competitor.name)))


def _free_pseudonyms(sql: Connection) -> Iterator[str]:
    """Yield, in a random order, pseudonyms that no competitor or bot has."""
    names = [f"{colour} {animal}" for colour in _COLOURS.split() for animal in _ANIMALS.split()]
    secrets.SystemRandom().shuffle(names)
    taken = _taken_names(sql)
    plenty = chain(names, (f"{name} {number}" for number in count(2) for name in names))
    return (name for name in plenty if name_key(name) not in taken)


def _with_bots(sql: Connection) -> list[Competitor]:
    """Return every competitor, except team members who have no bot from before they joined their team."""
    return [one for one in stored.every_competitor(sql) if not one.team_id or _own_bots(sql, one)]


def _shows_name(one: Competitor) -> bool:
    """Say whether a competitor's pseudonym is only their real name."""
    return _is_named_after(one.pseudonym or "", one)


def _is_named_after(bot_name: str, one: Competitor) -> bool:
    key = name_key(bot_name)
    return name_key(nearest_name(one.name)) in (key, re.sub(r" \(\d+\)$", "", key))


def unowned_bots(workspace: Workspace) -> list[str]:
    """Return the names of the users' bots that belong to no competitor, and so get no pseudonym."""
    with workspace.db.reading() as sql:
        owned = submissions.owners(sql)
        rest = [v for v in bots.every_version(sql) if not (v.house or v.bot_id in owned or v.forgotten)]
    return list(dict.fromkeys(version.name for version in rest))


def _own_bots(sql: Connection, one: Competitor) -> list[Version]:
    """Return one version of each of a competitor's bots, with the retired bots last."""
    return sorted({v.bot_id: v for v in entries.own_versions(sql, one.id)}.values(), key=lambda v: v.retired)


def _taken_names(sql: Connection, but: Competitor | None = None) -> set[str]:
    """Return the normalised names that cannot be a pseudonym, ignoring those of the competitor `but`."""
    own = {bot.bot_id for bot in _own_bots(sql, but)} if but else set()
    others = [one for one in stored.every_competitor(sql) if one != but]
    names = [
        *RESERVED,
        *(version.name for version in bots.every_version(sql) if version.bot_id not in own),
        *(sent.name for sent in submissions.queue(sql) if not but or sent.competitor_id != but.id),
        *(name for one in others for name in (one.name, one.pseudonym) if name),
    ]
    return set(map(name_key, names))


def _apply_pseudonym(sql: Connection, one: Competitor, pseudonym: str) -> Competitor:
    own = _own_bots(sql, one)
    for bot in own:  # free the old names first, as one bot may have the name that another is to get
        _store_name(sql, one, bot, bot.alias)
    for bot in own:
        _rename_bot(
            sql, one, bot._replace(name=bot.alias, hashed_name=bot.hashed_name or bot.name), pseudonym
        )
    for sent in submissions.submissions_of(sql, one.id):
        if sent.state == "queued":
            submissions.rename_submissions(sql, one.id, sent.game, sent.name, pseudonym)
    return stored.change_competitor(sql, one, pseudonym=pseudonym)


def _rename_bot(sql: Connection, owner: Competitor, bot: Version, like: str) -> None:
    """Give a bot the first free name that resembles `like`."""

    def is_free(name: str) -> bool:
        holder = bots.find(sql, bot.game, name, 1)
        if holder:
            return holder.bot_id == bot.bot_id
        return not is_reserved(bot.game, name)

    _store_name(sql, owner, bot, next(filter(is_free, names_like(like))))


def _store_name(sql: Connection, owner: Competitor, bot: Version, name: str) -> None:
    bots.rename(sql, bot.bot_id, name, hashed_name=bot.hashed_name or bot.name)
    submissions.rename_submissions(sql, owner.id, bot.game, bot.name, name)
