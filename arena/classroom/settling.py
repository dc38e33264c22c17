"""More games for the students whom the games so far cannot place."""

from collections.abc import Callable

from arena.classroom.marks import Scope, Sheet
from arena.play import entries, lookup, running
from arena.runner.pools import Pool
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace


def play_more(
    workspace: Workspace,
    pool: Pool,
    sheet: Sheet,
    games: int,
    play: Callable[[Tournament], object],
    notify: entries.Notify,
) -> Scope:
    """One gauntlet for each house bot in question. Returns the scope with those added."""
    conditions, numbers = sheet.scope
    settings = running.Settings(conditions, format="gauntlet", games=games, title="More games for marks")
    for name, versions in sheet.unsettled().items():
        if able := [version for version in versions if entries.builds(workspace, pool, version, notify)]:
            rival = lookup.store(workspace, conditions.game, lookup.find(workspace, conditions.game, name))
            play(begun := running.begin(workspace, pool, settings, [rival, *able]))
            numbers += (begun.id,) if numbers else ()
    return Scope(conditions, numbers)
