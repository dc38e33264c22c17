"""Whose a bot's name is."""

import re

from arena.bots.languages import ENTRY_STEMS
from arena.errors import Refusal
from arena.people import competitors
from arena.play import lookup
from arena.store import bots
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.support.names import name_key

MOST_NAMES = 5  # that one competitor may take in a game, beside their own
# What files and folders are called when nobody has thought of a name, and what a second copy adds.
_GENERIC = (*ENTRY_STEMS, "src", "archive", "untitled", "submission", "solution", ".*-starter")
_COPY = r"( ?\(\d+\)| \d|( -)? copy)*"
_ANOTHER = "Give your bot another."


def name_for(sql: Connection, competitor: Competitor, game: str, wanted: str) -> str:
    """The name under which their upload is stored. A generic one gives way to their last, or their own."""
    if competitor.pseudonym:
        return competitor.pseudonym
    own = stored.submissions_of(sql, competitor.id)
    so_far = [r.name for r in own if r.game == game and r.state != "failed"]
    used = {name_key(name): name for name in so_far}
    if (key := name_key(wanted)) in used and not lookup.is_reserved(game, wanted):
        return wanted  # whoever has a name keeps it
    taken = stored.is_claimed(sql, game, wanted) or is_anothers(sql, competitor.id, game, wanted)
    if _is_generic(key) or (taken and re.fullmatch(r"my[ _-]?bot", key)):  # as the tutorial has it
        return so_far[-1] if so_far else competitors.bot_name(sql, competitor, game)
    if lookup.is_reserved(game, wanted):
        raise Refusal("name", f"The name {wanted} belongs to a house bot. {_ANOTHER}")
    is_own = key == name_key(competitor.name)
    if taken or (not is_own and key in _kept_names(sql)):
        raise Refusal("name", f"The name {wanted} belongs to someone else. {_ANOTHER}")
    if not is_own and len(used.keys() - {name_key(competitor.name)}) >= MOST_NAMES:
        raise Refusal(
            "name", f"You may take {MOST_NAMES} names. Use one of yours: {', '.join(used.values())}."
        )
    return wanted


def check_pseudonym(competitor: Competitor, version: Version) -> None:
    if competitor.pseudonym and name_key(version.name) != name_key(competitor.pseudonym):
        raise Refusal(
            "name",
            f"Your bot plays as {competitor.pseudonym}, and {version.label} does not. Upload it again.",
        )


def is_anothers(sql: Connection, competitor_id: int, game: str, name: str) -> bool:
    """Whether a stored bot has that name, and they did not submit it."""
    found = bots.find(sql, game, name, 1)
    return bool(found and all(r.bot_id != found.bot_id for r in stored.submissions_of(sql, competitor_id)))


def _is_generic(key: str) -> bool:
    return bool(re.fullmatch(f"({'|'.join(_GENERIC)}){_COPY}", key))


def _kept_names(sql: Connection) -> set[str]:
    return {
        name_key(name) for one in stored.every_competitor(sql) for name in (one.name, one.pseudonym) if name
    }
