"""Who plays in a tournament: bots named one by one, or everyone."""

from collections.abc import Callable, Sequence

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
from arena.support.resources import MASTER, house_bots

Notify = Callable[[str], None]


def named(
    workspace: Workspace, pool: Pool, game: str, wanted: Sequence[str], notify: Notify
) -> list[Version]:
    """Stores whatever is new. Each must be sound."""
    found = lookup.ready(workspace, pool, game, wanted)
    labels = [name_key(bot.label) for bot in found]
    for bot in found:
        if not (bot.house or bot.stored):
            lookup.check_name_is_free(game, bot.submission.name, "Rename it.")
        if labels.count(name_key(bot.label)) > 1:
            raise twice(bot.label)
    entered = [lookup.store(workspace, game, bot) for bot in found]
    for bot, version in zip(found, entered, strict=True):
        if bot.setting:
            notify(f"{bot.label} plays as {version.label}.")
        if [other.id for other in entered].count(version.id) > 1:
            raise twice(version.label)
    return entered


def house(workspace: Workspace, game: str) -> list[Version]:
    """But for `master`."""
    return [
        lookup.store(workspace, game, lookup.find(workspace, game, name))
        for name in house_bots(find_game(game))
    ]


def with_panel(
    workspace: Workspace, settings: Settings, entered: list[Version]
) -> tuple[Settings, list[Version]]:
    """Unless its size is given, a panel is the house bots that are entered, or else all of them."""
    if settings.format != Panel.name or settings.rounds:
        return settings, entered
    panel = [version for version in entered if version.house] or house(workspace, settings.conditions.game)
    return settings._replace(rounds=len(panel)), panel + [one for one in entered if not one.house]


def everyone(workspace: Workspace, pool: Pool, game: str, notify: Notify) -> list[Version]:
    """The house bots but `master`, and the current version of each bot that is not retired."""
    house(workspace, game)
    with workspace.db.reading() as sql:
        active = [v for v in bots.active(sql, game) if not (v.house and v.name == MASTER)]
    return [version for version in active if builds(workspace, pool, version, notify)]


def builds(workspace: Workspace, pool: Pool, version: Version, notify: Notify) -> bool:
    with workspace.db.reading() as sql:
        bundle = bots.bundle(sql, version.digest)
    try:
        pool.prepare(bundle)
    except BuildError as error:
        notify(f"Left out {version.label}: {error}")
        return False
    return True


def twice(name: str) -> ArenaError:
    return ArenaError(f"Two entrants are called {name}. Enter a bot once, or give one another name.")


def set_retired(workspace: Workspace, game: str, name: str, retired: bool) -> str:
    """Returns the name as it is stored."""
    version = lookup.stored_version(workspace, game, name)
    with workspace.db.writing() as sql:
        bots.set_retired(sql, version.bot_id, retired)
    return version.name
