"""The evaluator of Dinosaurs vs. Ponies.

A network judges the position between moves. A fight under way is followed to its two ends at their
exact odds, and so is the roll of a piece that may reach its prey. Other rolls change nothing. So every
throw is worth just the mean of what may land.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from arena.games import Evaluator, State, Swing
from arena.games.dinos.board import OPENING
from arena.games.dinos.evaluator.turns import Judge, Turn
from arena.games.dinos.model.placing import finished
from arena.games.dinos.model.position import fight_odds
from arena.games.dinos.model.stakes import Stakes, if_drawn

_KINDS = {"place": "placements", "pick": "picks", "move": "moves"}
# A lead counts for more between careful bots, such as `expert`, than in the network's own games.
_SHARPNESS = 1.25
_AT_ONCE = 128  # decisions, to bound the memory that a long game takes


class DinosEvaluator(Evaluator):
    version = 1
    strength = (
        "The judge is a small network that looks one move ahead: it beats the house expert, "
        "but misses deeper plans, and a cost under one point may be its own error."
    )

    def estimate(self, states: Sequence[State]) -> list[float]:
        sequels = [
            (index, odds, sequel, _turn(sequel))
            for index, state in enumerate(states)
            for odds, sequel in self._sequels(state)
        ]
        judge = Judge(self.game.options, _SHARPNESS)
        asked = {(turn, state["piece"]) for _, _, state, turn in sequels if turn}
        hunts = judge.hunts([(turn, piece) for turn, piece in asked if piece is not None])
        standing = judge.standing(list({turn for turn, _ in asked - hunts.keys()}))
        chances = [0.0] * len(states)
        for index, odds, state, turn in sequels:
            if turn is None:
                chance = self._between_rounds(state)
            else:
                by_roll = hunts.get((turn, state["piece"]))
                chance = _for_seat_0(turn.seat, by_roll[state["roll"] or 0] if by_roll else standing[turn])
            chances[index] = min(1, chances[index] + odds * chance)
        return chances

    def means(self, throws: Sequence[State]) -> list[float]:
        return self.estimate(throws)

    def swings(self, path: Sequence[State]) -> list[Swing]:
        # In one batch, since a throw and what lands share all their work.
        steps = [step for step in pairwise(range(len(path))) if self.game.is_throw(path[step[0]])]
        needed = {at for step in steps for at in step}
        value = dict(zip(needed, self.values([path[at] for at in needed]), strict=True))
        return [Swing(value[before], value[after]) for before, after in steps]

    def action_values(self, views: Sequence[State]) -> list[list[float]]:
        batches = (views[start : start + _AT_ONCE] for start in range(0, len(views), _AT_ONCE))
        return [values for batch in batches for values in self._action_values(batch)]

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def _action_values(self, views: Sequence[State]) -> list[list[float]]:
        """As `master` sees them: a placement with the set-up finished, a piece with all its moves."""
        judge, asked = Judge(self.game.options), [self._questions(view) for view in views]
        unique = {question for questions in asked for question in questions}
        standing = judge.standing([turn for turn, piece in unique if piece is None])
        choices = judge.choices([(turn, piece) for turn, piece in unique if piece is not None])
        values = []
        for view, questions in zip(views, asked, strict=True):
            if view["phase"] == "move":
                _, steps, worth = choices[questions[0]]
                own = worth[steps <= view["roll"]].tolist()
            else:
                own = [
                    standing[turn] if piece is None else choices[turn, piece].promise
                    for turn, piece in questions
                ]
            values.append([_for_seat_0(questions[0][0].seat, chance) for chance in own])
        return values

    def _questions(self, view: State) -> list[tuple[Turn, Any]]:
        """The turns and pieces that a decision leads to. All moves are those of one."""
        game = self.game
        if view["phase"] == "place":
            return [(_set_up(game.apply(view, action)[0]), None) for action in game.legal(view)]
        turn = _turn_of(view["to_move"], view["board"], view)
        if view["phase"] == "pick":
            return [(turn, action["pick"]) for action in game.legal(view)]
        return [(turn, view["piece"])]

    def _sequels(self, state: State) -> list[tuple[float, State]]:
        """Where a state stands once any fight in it is over, with the odds."""
        if state["phase"] != "fight":
            return [(1.0, state)]
        game, pending = self.game, state["pending"]
        throws = [{**state, "pending": {**pending, "seat": seat}} for seat in (0, 1)]
        first, second = (game.throw(throw).dice for throw in throws)
        odds = fight_odds(first, second, game.options["advantage"], tuple(pending.get("dice", ())))
        return [
            (chance * then, sequel)
            for chance, own, other in ((odds, 6, 1), (1 - odds, 1, 6))
            for then, sequel in self._sequels(
                game.land(game.land(throws[0], [own] * first)[0], [other] * second)[0]
            )
        ]

    def _between_rounds(self, state: State) -> float:
        """Only the points count until a piece is placed: to move first is worth too little to matter."""
        stakes = Stakes.of(state["points"], state["round"], 0, self.game.options)
        to_begin = state["phase"] in ("roll_off", "place")
        return if_drawn(stakes._replace(later=stakes.later + to_begin))


def _turn(state: State) -> Turn | None:
    """None between rounds."""
    match state["phase"]:
        case "pick" | "move":
            return _turn_of(state["to_move"], state["board"], state)
        case "roll":
            return _turn_of(state["pending"]["seat"], state["board"], state)
        case "place" if state["board"] != OPENING:
            return _set_up(state)
    return None


def _set_up(state: State) -> Turn:
    """The round's first turn, once any pieces in hand are placed."""
    hands, seat = state["hands"], state["to_move"]
    first = seat if len(hands[0]) == len(hands[1]) else 1 - seat
    return _turn_of(first, finished(state["board"], hands), state)


def _turn_of(seat: int, board: str, state: State) -> Turn:
    return Turn(board, seat, state["turns"], state["round"], tuple(state["points"]))


def _for_seat_0(seat: int, chance: float) -> float:
    return 1 - chance if seat else chance
