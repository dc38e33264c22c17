"""Plays more games for the students whose marks the games so far cannot settle."""

from collections import defaultdict
from collections.abc import Callable

from arena.classroom.marks import ClassMarks, Selection
from arena.classroom.students import CountedGames
from arena.play import entries, lookup, running
from arena.runner.pools import Pool
from arena.store import assignments, bots, leaderboards, tournaments
from arena.store.bots import Version
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace

Play = Callable[[Tournament], object]


def play_more(
    workspace: Workspace, pool: Pool, class_marks: ClassMarks, games: int, play: Play, notify: entries.Notify
) -> Selection:
    """Play each student whose mark is unsettled against the house bots that could change it.

    Return the marks' selection, extended to count the new tournaments.
    """
    selection = class_marks.selection
    scopes = {row.student.scope.appeal_id: row.student.scope for row in class_marks.rows}
    wanted: dict[tuple[int | None, str], dict[int, Version]] = defaultdict(dict)
    for row in class_marks.rows:
        for name in class_marks.unsettled(row):
            if version := row.student.version:
                wanted[row.student.scope.appeal_id, name][version.id] = version
    for (appeal_id, name), versions in wanted.items():
        scope = scopes[appeal_id]
        if not (able := [one for one in versions.values() if entries.builds(workspace, pool, one, notify)]):
            continue
        game = scope.conditions.game
        rival = panel_of(workspace, scope).get(name) or lookup.store(
            workspace, game, lookup.find(workspace, game, name)
        )
        settings = running.Settings(scope.conditions, "gauntlet", games, title="More games for marks")
        begun = running.begin(workspace, pool, settings, [rival, *able])
        play_counted(workspace, selection, appeal_id, begun, play)
        if selection.tournament_ids and not appeal_id:
            selection = selection._replace(tournament_ids=(*selection.tournament_ids, begun.id))
    return selection


def panel_of(workspace: Workspace, scope: CountedGames) -> dict[str, Version]:
    """Return, by name, the versions of the house bots that played in the tournaments that `scope` counts."""
    with workspace.db.reading() as sql:
        house = {one.id: one for one in bots.every_version(sql, scope.conditions.game) if one.house}
        entered = (
            v for number in scope.tournament_ids or () for v in tournaments.get(sql, number).version_ids
        )
        return {house[number].name: house[number] for number in entered if number in house}


def play_counted(
    workspace: Workspace, selection: Selection, appeal_id: int | None, begun: Tournament, play: Play
) -> None:
    """Play a tournament that has begun, and count it for the selected assignment's class or for an appeal."""
    if selection.assignment:
        with workspace.db.writing() as sql:
            assignments.count_tournament(sql, selection.assignment.id, begun.id, appeal_id)
    play(begun)
    with workspace.db.writing() as sql:  # keeps the class's leaderboard, not an appeal's, as the default
        leaderboards.touch(sql, selection.conditions)
