"""Pig, as a plug-in game. The rules are in rules.md."""

from collections.abc import Sequence
from pathlib import Path

from arena.games import Action, Evaluator, Event, Game, Option, State, Step, Throw, whole_number


class Pig(Game):
    name = "pig"
    version = 1
    title = "Pig"
    summary = "Throw a die as often as you dare: a 1 loses all that the turn has gathered."
    public_bots = True
    declared_options = (
        Option("goal", 100, "The score that wins", whole_number(2, 1000)),
        Option("max_turns", 200, "After this many, the higher score wins", whole_number(1, 1000)),
    )

    def start(self) -> State:
        return {"phase": "throw", "to_move": None, "player": 0, "turns": 0, "scores": [0, 0], "pot": 0}

    def legal(self, state: State) -> list[Action]:
        return [{"hold": False}, {"hold": True}]

    def apply(self, state: State, action: Action) -> Step:
        return self._hold(state, []) if action["hold"] else ({**state, "phase": "throw", "to_move": None}, [])

    def throw(self, state: State) -> Throw:
        return Throw(state["player"])

    def land(self, state: State, faces: Sequence[int]) -> Step:
        seat, face = state["player"], faces[0]
        events = [{"type": "throw", "seat": seat, "face": face}]
        if face == 1:
            return self._end_turn(state), events
        state = {**state, "phase": "choose", "to_move": seat, "pot": state["pot"] + face}
        if state["scores"][seat] + state["pot"] >= self.options["goal"]:
            return self._hold(state, events)
        return state, events

    def winner(self, state: State) -> int | None:
        first, second = state["scores"]
        return None if first == second else int(second > first)

    def describe(self, event: Event, names: Sequence[str]) -> str:
        who = names[event["seat"]]
        if event["type"] == "hold":
            return f"{who} holds, and scores {event['points']}."
        return f"{who} throws a {event['face']}{', and loses the pot' if event['face'] == 1 else ''}."

    def name_action(self, view: State, action: Action) -> str:
        return "hold" if action["hold"] else "throw again"

    def evaluator(self, cache: Path | None = None) -> Evaluator:
        from arena_pig.evaluator import Race  # here, because bots get the rules without it

        return Race(self)

    def _hold(self, state: State, events: list[Event]) -> Step:
        seat, scores = state["player"], list(state["scores"])
        scores[seat] += state["pot"]
        held = {"type": "hold", "seat": seat, "points": state["pot"]}
        return self._end_turn({**state, "scores": scores}), [*events, held]

    def _end_turn(self, state: State) -> State:
        turns = state["turns"] + 1
        over = max(state["scores"]) >= self.options["goal"] or turns == self.options["max_turns"]
        phase = "over" if over else "throw"
        return {**state, "phase": phase, "to_move": None, "player": turns % 2, "turns": turns, "pot": 0}


GAMES = (Pig,)
