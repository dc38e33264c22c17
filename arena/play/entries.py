"""Decides which bots play in a tournament: those that a user names, or every stored one not retired."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from arena.bots import spare_bots
from arena.bots.house import MASTER, house_bots
from arena.errors import ArenaError
from arena.games import find_game
from arena.play import lookup
from arena.play.running import Settings
from arena.runner.build import BuildError
from arena.runner.pools import Pool
from arena.schedule.fixed import Panel
from arena.store import bots
from arena.store.bots import Version
from arena.store.workspace import Workspace
from arena.support.names import name_key

Notify = Callable[[str], None]


class Lineup(NamedTuple):
    """What a user asked to enter in a tournament."""

    bots: list[str]  # paths and names, each of one bot
    classes: list[Path]  # folders and downloads, each of many students' bots


def lineup(
    game: str, wanted: Sequence[str], classes: Sequence[Path], holds_a_class: Callable[[Path], bool]
) -> Lineup:
    """Split the paths and names in `wanted` into single bots, and folders or downloads of a whole class."""
    found = [one for one in wanted if _may_be_a_path(game, one) and holds_a_class(Path(one))]
    return Lineup([one for one in wanted if one not in found], [*map(Path, found), *classes])


def doubtful(game: str, asked: Lineup) -> dict[str, list[str]]:
    """Return the paths that could be one bot or a class, each with the other bots that it holds."""
    spare = {one: spare_bots(Path(one)) for one in asked.bots if _may_be_a_path(game, one)}
    return {path: others for path, others in spare.items() if others}


def enter(workspace: Workspace, pool: Pool, game: str, asked: Lineup, notify: Notify) -> list[Version]:
    """Store and return the single bots in a lineup, or return every active bot if the lineup is empty.

    The bots in the lineup's classes are not included.
    """
    if asked.bots or asked.classes:
        return named(workspace, pool, game, asked.bots, notify)
    return everyone(workspace, pool, game, notify)


def _may_be_a_path(game: str, wanted: str) -> bool:
    return bool(wanted) and name_key(wanted) not in house_bots(find_game(game))


def named(
    workspace: Workspace, pool: Pool, game: str, wanted: Sequence[str], notify: Notify
) -> list[Version]:
    """Return the versions of the named bots, storing any that are new.

    A bot need only build. If it then crashes or runs out of time, those forfeits are its results.
    """
    found = [lookup.find(workspace, game, one) for one in wanted]
    lookup.build(pool, found)
    labels = [name_key(bot.label) for bot in found]
    for bot in found:
        if not (bot.house or bot.stored):
            lookup.check_name_is_free(game, bot.submission.name, "Rename it.")
        if labels.count(name_key(bot.label)) > 1:
            raise twice(bot.label)
    entered = [lookup.store(workspace, game, bot) for bot in found]
    for version in entered:
        if [other.id for other in entered].count(version.id) > 1:
            raise twice(version.label)
    for note in _notes_on(found, entered):
        notify(note)
    return entered


def _notes_on(named_bots: list[lookup.Bot], entered: list[Version]) -> Iterator[str]:
    """Yield a sentence for each effect of entering these bots that their user may not expect."""
    made_current = {}  # by name: the bot that was stored last, with its version
    for bot, version in zip(named_bots, entered, strict=True):
        if bot.setting:
            yield f"{bot.label} plays as {version.label}."
        if bot.setting or not bot.stored:
            made_current[version.name] = bot, version
        if version.retired:
            yield f"{version.label} plays, but stays off the leaderboard while it is retired."
    for name, (bot, version) in made_current.items():
        if bot.setting:
            yield f"{version.label} is now the current version of {name}."


def house(workspace: Workspace, game: str) -> list[Version]:
    """Store and return a game's house (built-in) bots, except `master`, which plays only when named."""
    return [
        lookup.store(workspace, game, lookup.find(workspace, game, name))
        for name in house_bots(find_game(game))
    ]


def with_panel(
    workspace: Workspace, settings: Settings, entered: list[Version]
) -> tuple[Settings, list[Version]]:
    """Return the settings and entrants, adjusted if the format is a panel of fixed opponents.

    The panel goes first among the entrants, and `rounds` is set to its size.

    Unless a size is given, the panel is the house bots that are entered, or all of them if none is.
    """
    if settings.format != Panel.name or settings.rounds:
        return settings, entered
    panel = [version for version in entered if version.house] or house(workspace, settings.conditions.game)
    return settings._replace(rounds=len(panel)), panel + [one for one in entered if not one.house]


def everyone(workspace: Workspace, pool: Pool, game: str, notify: Notify) -> list[Version]:
    """Return the house bots except `master`, and the current version of each bot that is not retired."""
    house(workspace, game)
    with workspace.db.reading() as sql:
        active = [v for v in bots.active(sql, game) if not (v.house and v.name == MASTER)]
    return [version for version in active if builds(workspace, pool, version, notify)]


def builds(workspace: Workspace, pool: Pool, version: Version, notify: Notify) -> bool:
    """Say whether a stored version builds on this pool. If not, pass the reason to `notify`."""
    with workspace.db.reading() as sql:
        bundle = bots.bundle(sql, version.digest)
    try:
        pool.prepare(bundle)
    except BuildError as error:
        notify(f"Left out {version.label}: {error}")
        return False
    return True


def twice(name: str) -> ArenaError:
    """Return the error for two entrants with one name."""
    return ArenaError(f"Two entrants are called {name}. Enter a bot once, or give one another name.")


def set_retired(workspace: Workspace, game: str, name: str, retired: bool) -> str:
    """Retire a bot or bring it back, and return its name as it is stored."""
    version = lookup.stored_version(workspace, game, name)
    with workspace.db.writing() as sql:
        bots.set_retired(sql, version.bot_id, retired)
    return version.name
