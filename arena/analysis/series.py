"""Works out the luck, and the cost of decisions, in each game of a series. Workers run this."""

from collections.abc import Collection, Sequence
from pathlib import Path

from arena.analysis.evaluators import evaluator_from, has_own_evaluator
from arena.analysis.judge import compared, for_mover
from arena.errors import ArenaError
from arena.games import Evaluator, State, Swing
from arena.games.evaluator import result
from arena.games.table import Table
from arena.records.record import Analysis, Decision, GameLuck, GameRecord, Series, game_key
from arena.records.start_position import table_after, turns
from arena.stats.luck import Sums


def analyse(
    series: Series, games: Sequence[GameRecord], cache: Path | None, model: bytes | None = None
) -> Analysis | None:
    """Work out what a series' recording options ask for, or return None if there is nothing to work out.

    A learned `model` takes the place of the game's own evaluator.
    """
    game, recording = series.conditions.load_game(), series.recording
    if not ((recording.luck or recording.judge) and (model or has_own_evaluator(game))):
        return None
    version, lucks, decisions = 0, [], []
    for place, record in enumerate(games):
        table = table_after(game, series.opening, game_key(series.key, series.first_game + place))
        path = path_of(table, record.actions) if record.played else []
        try:
            if (evaluator := evaluator_from(table.game, model, cache)) is None:  # not for these options
                return None
            version = evaluator.version
            lucks.append(game_luck(evaluator.swings(path) if path else []))
            decisions.append(
                estimate_costs(evaluator, path, record.actions, recording.judge) if recording.judge else []
            )
        except Exception as error:
            raise ArenaError(f"The evaluator of {game.name} failed ({error!r}).", "without_luck") from error
    return Analysis(version, lucks, decisions)


def load_evaluator(series: Series, cache: Path | None, model: bytes | None) -> None:
    """Load the evaluator that `analyse` will need for a series, which fills its part of the cache."""
    analyse(series, [GameRecord(None, played=False)], cache, model)


def path_of(table: Table, actions: list[int]) -> list[State]:
    """Replay a game's actions, and return each of its states, throws included."""
    for _ in turns(table, actions):
        pass
    return [state for state, _ in table.steps]


def game_luck(swings: Sequence[Swing]) -> GameLuck:
    if not swings:
        return GameLuck()
    chances = [float(expected) for expected, _ in swings]
    return GameLuck(
        luck=float(sum(landed - expected for expected, landed in swings)),
        lowest=min(chances),
        highest=max(chances),
        late=chances[len(chances) * 9 // 10],
    )


def halves_of(games: Sequence[GameRecord], analysis: Analysis, places: range) -> list[Sums]:
    """Sum seat 0's results and luck over the games at `places` in a series: the even, and then the odd."""
    return [
        Sums.of((result(games[at].winner), analysis.lucks[at].luck) for at in places if at % 2 == odd)
        for odd in (0, 1)
    ]


def estimate_costs(
    evaluator: Evaluator, path: Sequence[State], actions: Sequence[int], seats: Collection[int] = (0, 1)
) -> list[Decision]:
    """Estimate the cost of each decision that had a choice, from only what its seat could see."""
    game = evaluator.game
    asked = (state for state in path if state["to_move"] is not None)
    choices = [
        (turn, state["to_move"], game.view(state, state["to_move"]), legal, index)
        for turn, (state, index) in enumerate(zip(asked, actions, strict=False), 1)
        if state["to_move"] in seats and len(legal := game.legal(state)) > 1
    ]
    valued = evaluator.action_values([view for _, _, view, _, _ in choices]) if choices else []
    decisions = []
    for (turn, seat, view, legal, index), chances in zip(choices, valued, strict=True):
        decision = Decision(
            turn=turn,
            seat=seat,
            kind=evaluator.kind(view),
            played=legal[index],
            better=legal[index],
            cost=0.0,
            error=evaluator.cost_error,
        )
        decisions.append(compared(decision, legal, for_mover(view, list(map(float, chances)))))
    return decisions
