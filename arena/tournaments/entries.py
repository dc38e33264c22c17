"""Who plays in a tournament: bots named one by one, a folder of submissions, or everyone."""

from collections.abc import Callable, Sequence
from pathlib import Path

from arena.authoring import resolve
from arena.authoring.check import check
from arena.authoring.resolve import Contender
from arena.bundle import bare_name, bot_paths, could_be_many_bots, holds_many_bots, read_bot
from arena.errors import ArenaError
from arena.games import find_game
from arena.records.record import Conditions
from arena.runner.build import BuildError
from arena.runner.pools import Pool
from arena.runner.sandbox.client import SandboxError
from arena.store import bots
from arena.store.bots import Version
from arena.store.workspace import Workspace
from arena.support.names import checked_name, name_key
from arena.support.resources import MASTER, house_bots
from arena.support.text import excerpt

Notify = Callable[[str], None]
_RENAME = "Rename it."


def enter(
    workspace: Workspace,
    pool: Pool,
    conditions: Conditions,
    wanted: Sequence[str],
    folders: Sequence[Path],
    notify: Notify,
) -> list[Version]:
    """Stores whatever is new. A bot that was named must be sound; any other that is not is left out."""
    game = conditions.game
    if not wanted and not folders:
        return everyone(workspace, pool, game, notify)
    collections = [
        one
        for one in wanted
        if name_key(one) not in house_bots(find_game(game)) and holds_many_bots(Path(one))
    ]
    for one in wanted:
        if one not in collections and could_be_many_bots(Path(one)):
            notify(f"Taking {excerpt(one)} as one bot. For a folder of submissions, use --submissions DIR.")
    named = resolve.ready(workspace, pool, game, [one for one in wanted if one not in collections])
    labels = [name_key(contender.label) for contender in named]
    for contender in named:
        if not (contender.house or contender.stored):
            resolve.check_name_is_free(game, contender.submission.name, _RENAME)
        if labels.count(name_key(contender.label)) > 1:
            raise _twice(contender.label)
    entered = [resolve.store(workspace, game, contender) for contender in named]
    for contender, version in zip(named, entered, strict=True):
        if contender.setting:
            notify(f"{contender.label} plays as {version.label}.")
    for folder in [*map(Path, collections), *folders]:
        notify(f"Checking each bot in {excerpt(str(folder))}.")
        paths, before = bot_paths(folder), len(entered)
        for path in paths:
            try:
                entered.append(_submit_one_of_many(workspace, pool, conditions, path, entered))
            except SandboxError:
                raise
            except ArenaError as error:
                notify(f"Left out {excerpt(path.name)}: {error}")
        notify(f"Entered {len(entered) - before} of the {len(paths)} in {excerpt(str(folder))}.")
    for version in entered:
        if [other.id for other in entered].count(version.id) > 1:
            raise _twice(version.label)
    return entered


def everyone(workspace: Workspace, pool: Pool, game: str, notify: Notify) -> list[Version]:
    """The house bots but `master`, and the current version of each bot that is not retired."""
    for name in house_bots(find_game(game)):
        resolve.store(workspace, game, resolve.find(workspace, game, name))
    with workspace.db.reading() as sql:
        active = [v for v in bots.active(sql, game) if not (v.house and v.name == MASTER)]
    entered = []
    for version in active:
        with workspace.db.reading() as sql:
            bundle = bots.bundle(sql, version.digest)
        try:
            pool.prepare(bundle)
            entered.append(version)
        except BuildError as error:
            notify(f"Left out {version.label}: {error}")
    return entered


def _submit_one_of_many(
    workspace: Workspace, pool: Pool, conditions: Conditions, path: Path, entered: list[Version]
) -> Version:
    # Named as the organiser filed it, so that no bot.toml can claim a classmate's name.
    submission = read_bot(path, checked_name(path.name if path.is_dir() else bare_name(path.name), _RENAME))
    if any(name_key(version.name) == name_key(submission.name) for version in entered):
        raise _twice(submission.name)
    contender = Contender(submission.name, submission)
    resolve.check_name_is_free(conditions.game, submission.name, _RENAME)
    if not (report := check(pool, conditions, contender)).finished_a_game:
        raise ArenaError(report.text)
    return resolve.store(workspace, conditions.game, contender)


def _twice(name: str) -> ArenaError:
    return ArenaError(f"Two entrants are called {name}. Enter a bot once, or give one another name.")


def set_retired(workspace: Workspace, game: str, name: str, retired: bool) -> str:
    """Returns the name as it is stored."""
    version = resolve.stored_version(workspace, game, name)
    with workspace.db.writing() as sql:
        bots.set_retired(sql, version.bot_id, retired)
    return version.name
