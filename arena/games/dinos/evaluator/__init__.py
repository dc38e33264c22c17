"""The evaluator of Dinosaurs vs. Ponies. See "The evaluator" in docs/games/dinos.md.

A network judges the position between moves. A fight under way is followed to its two ends at their exact
odds, and so is the roll of a piece that may reach its prey. Other rolls leave the estimate unchanged.
So every throw is worth exactly the mean of its outcomes.
"""

from collections.abc import Sequence

from arena.games import State, Swing
from arena.games.dinos.board import OPENING
from arena.games.dinos.evaluator.odds import fight_odds
from arena.games.dinos.evaluator.placing import finished
from arena.games.dinos.evaluator.search import MoveSearch, TurnStart
from arena.games.dinos.evaluator.stakes import Stakes, if_drawn
from arena.learning.evaluator import SearchingEvaluator

_KINDS = {"place": "placements", "pick": "picks", "move": "moves"}
_LUCKY_ROLL = 0.002  # a roll that gains this much has brought prey within reach
_AT_ONCE = 128  # decisions that are judged in one batch, to bound the memory that a long game takes


class DinosEvaluator(SearchingEvaluator):
    version = 4
    strength = (
        "It is a small network that looks one move ahead: it beats the house expert, "
        "but misses deeper plans, and a cost of a point or two may be its own error."
    )
    cost_error = 0.015  # measured by benchmarks/reviews.py
    # Only some bots force the queens to fight when they are behind, so luck is not measured by best play.
    _typical_play = True

    def estimate(self, states: Sequence[State]) -> list[float]:
        sequels = [
            (index, odds, sequel, _turn(sequel))
            for index, state in enumerate(states)
            for odds, sequel in self.sequels(state)
        ]
        search = MoveSearch(self.game.options, self._typical_play)
        asked = {(turn, state["piece"]) for _, _, state, turn in sequels if turn}
        turns = [turn for turn, piece in asked if piece is None]
        values = search.quick_values(turns, [pick for pick in asked if pick[1] is not None]) if asked else {}
        chances = [0.0] * len(states)
        for index, odds, state, turn in sequels:
            if turn is None:
                chance = self._between_rounds(state)
            else:
                by_roll = values[turn if state["piece"] is None else (turn, state["piece"])]
                chance = _for_seat_0(turn.seat, by_roll[state["roll"] or 0])
            chances[index] = min(1, chances[index] + odds * chance)
        return chances

    def swings(self, path: Sequence[State]) -> list[Swing]:
        """Return seat 0's chance before and after each throw, for the way that each seat has played so far.

        A roll that reaches prey is lucky only for a bot that then attacks. So its luck is scaled by the share
        of such rolls that the seat has used. That share is known before the roll, so it adds no bias.
        """
        throws = [at for at, state in enumerate(path[:-1]) if self.game.is_throw(state)]
        swings, used, offered = super().swings(path), [0.5, 0.5], [1, 1]  # each seat's share starts at half
        for number, (at, (expected, landed)) in enumerate(zip(throws, swings, strict=True)):
            if path[at]["phase"] != "roll":
                continue
            seat, luck = path[at]["pending"]["seat"], landed - expected
            swings[number] = Swing(expected, expected + luck * used[seat] / offered[seat])
            if (-luck if seat else luck) > _LUCKY_ROLL and at + 2 < len(path):
                used[seat] += path[at + 2]["phase"] == "fight"
                offered[seat] += 1
        return swings

    def action_values(self, views: Sequence[State]) -> list[list[float]]:
        batches = (views[start : start + _AT_ONCE] for start in range(0, len(views), _AT_ONCE))
        return [values for batch in batches for values in self._action_values(batch)]

    def for_rollouts(self) -> "DinosEvaluator":
        best_play = DinosEvaluator(self.game)
        best_play._typical_play = False
        return best_play

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def _action_values(self, views: Sequence[State]) -> list[list[float]]:
        """Return seat 0's chance of winning after each legal action, for one batch of decisions.

        A placement is judged with the set-up finished in formation, and a pick by the piece's best move for
        each roll.
        """
        search, asked = MoveSearch(self.game.options), [self._questions(view) for view in views]
        unique = {question for questions in asked for question in questions}
        before_pick = search.before_pick([turn for turn, piece in unique if piece is None])
        choices = search.choices([(turn, piece) for turn, piece in unique if piece is not None])
        values = []
        for view, questions in zip(views, asked, strict=True):
            if view["phase"] == "move":
                _, steps, by_move = choices[questions[0][0], view["piece"]]
                own = by_move[steps <= view["roll"]].tolist()
            else:
                own = [
                    before_pick[turn] if piece is None else choices[turn, piece].before_roll
                    for turn, piece in questions
                ]
            values.append([_for_seat_0(questions[0][0].seat, chance) for chance in own])
        return values

    def _questions(self, view: State) -> list[tuple[TurnStart, int | None]]:
        """Return what must be judged for each legal action: a turn, and the picked piece's square or None.

        In the move phase there is just one entry, as all of a piece's moves are searched together.
        """
        game = self.game
        if view["phase"] == "place":
            return [(_set_up(game.apply(view, action)[0]), None) for action in game.legal(view)]
        turn = TurnStart.of(view["to_move"], view["board"], view)
        if view["phase"] == "pick":
            return [(turn, action["pick"]) for action in game.legal(view)]
        return [(turn, view["piece"])]

    def sequels(self, state: State) -> list[tuple[float, State]]:
        """Return the states that follow once any fight in `state` is over, each with its probability."""
        if state["phase"] != "fight":
            return [(1.0, state)]
        game, pending = self.game, state["pending"]
        throws = [{**state, "pending": {**pending, "seat": seat}} for seat in (0, 1)]
        first, second = (game.throw(throw).dice for throw in throws)
        odds = fight_odds(first, second, game.options["advantage"], tuple(pending.get("dice", ())))
        return [
            (chance * then, sequel)
            for chance, own, other in ((odds, 6, 1), (1 - odds, 1, 6))
            for then, sequel in self.sequels(
                game.land(game.land(throws[0], [own] * first)[0], [other] * second)[0]
            )
        ]

    def _between_rounds(self, state: State) -> float:
        """Return seat 0's chance of winning from the points alone, when no round is under way."""
        stakes = Stakes.of(state["points"], state["round"], 0, self.game.options)
        to_begin = state["phase"] in ("roll_off", "place")
        return if_drawn(stakes._replace(later=stakes.later + to_begin))


def _turn(state: State) -> TurnStart | None:
    """Return the turn that a state belongs to, or None between rounds."""
    match state["phase"]:
        case "pick" | "move":
            return TurnStart.of(state["to_move"], state["board"], state)
        case "roll":
            return TurnStart.of(state["pending"]["seat"], state["board"], state)
        case "place" if state["board"] != OPENING:
            return _set_up(state)
    return None


def _set_up(state: State) -> TurnStart:
    """Return the round's first turn, with any pieces in hand placed in formation."""
    hands, seat = state["hands"], state["to_move"]
    first = seat if len(hands[0]) == len(hands[1]) else 1 - seat
    return TurnStart.of(first, finished(state["board"], hands), state)


def _for_seat_0(seat: int, chance: float) -> float:
    return 1 - chance if seat else chance
