"""Answers the requests of a game's page. This file runs in the browser, in a worker under Pyodide.

The page keeps each game as a seed and a list of action indices, so the worker may be stopped at any time.
"""

import json
from collections.abc import Callable
from importlib import import_module
from random import Random
from time import monotonic
from typing import Any

from arena.games import Game
from arena.games.actions import phrase
from arena.games.dice import bot_seed, secret_from_seed
from arena.games.table import Table
from arena.site.browser.bot import BotFailure, ScriptBot
from arena.site.browser.steps import Played
from arena.stats.wilson import wilson

Json = dict[str, Any]

_MOST_LOSSES = 8  # A run keeps this many lost games to watch.
_REPORT_SECONDS = 0.1


class BrowserWorker:
    """One game's rules and house bots. `report` is given the number of games played, while a run lasts."""

    def __init__(self, setup: str, report: Callable[[int], object]) -> None:
        given = json.loads(setup)
        rules: type[Game] = getattr(import_module(given["module"]), given["class"])
        self._game, self._plain = rules(given["options"]), given["plain"]
        self._house, self._python = given["bots"], tuple(given["python"])
        self._bots: dict[str, tuple[str, ScriptBot]] = {}
        self._report, self._reported = report, 0.0

    def answer(self, request: str) -> str:
        """Answer a request, which is JSON that names one of the methods below and gives its arguments."""
        method, arguments = json.loads(request)
        try:
            return json.dumps(getattr(self, method)(**arguments))
        except BotFailure as fault:
            return json.dumps({"fault": fault.as_json()})

    def position(self, seed: int, moves: list[int], names: list[str], seat: int, since: int) -> Json:
        """Return what the person in `seat` may know of a game. `since` is the last answer's `until`."""
        played = Played(self._game, seed, moves, self._plain)
        game, state = played.table.game, played.table.state
        view, legal = game.view(state, seat), game.legal(state) if state["to_move"] == seat else []
        return {
            "rules": game.rules,
            "steps": list(played.steps(names, seat, since)),
            "until": len(played.table.steps),
            "to_move": state["to_move"],
            "legal": legal,
            "words": [game.name_action(view, action) or phrase(action) for action in legal],
            "winner": played.winner() if state["to_move"] is None else None,
        }

    def choose(self, seed: int, moves: list[int], bot: str, source: str | None = None) -> Json:
        """Return the move of a house bot, or of the bot in `source`, for the seat whose turn it is."""
        played = Played(self._game, seed, moves, self._plain)
        table, seat = played.table, played.table.state["to_move"]
        rng = Random(bot_seed(played.key, seat) + len(moves))
        player = self._bot(bot, source)
        move = player.choose(table, table.news(seat), rng)
        return {"move": move, "output": player.take_output() if source else {}}

    def run(self, source: str, rival: str, games: int) -> Json:
        """Play the bot in `source` against a house bot, with the seeds from 0 up, each from both seats.

        The first fault ends the run.
        """
        bots = ScriptBot(source, "bot.py", self._python), self._bot(rival)
        outcomes, first = "", None
        losses: list[Json] = []
        for number in range(games):
            game = self._play(bots, number)
            if "fault" in game:
                return {"fault": game["fault"], "game": game}
            outcomes += game["outcome"]
            first = first or game
            if game["outcome"] == "L" and len(losses) < _MOST_LOSSES:
                losses.append(game)
        score = (outcomes.count("W") + outcomes.count("D") / 2) / games
        return {
            "outcomes": outcomes,
            "score": score,
            "interval": wilson(score, games),
            "first": first,
            "losses": losses,
        }

    def replay(self, seed: int, moves: list[int], names: list[str]) -> Json:
        """Return a whole game's steps, and those of each seat if the game hides anything."""
        played = Played(self._game, seed, moves, self._plain)

        def steps_to_result(seat: int | None) -> list[Json]:
            steps = list(played.steps(names, seat))
            return [*steps, {"state": steps[-1]["state"], "events": [], "says": played.result(names)}]

        whole, views = steps_to_result(None), [steps_to_result(0), steps_to_result(1)]
        return {
            "rules": played.table.game.rules,
            "steps": whole,
            "views": views if views != [whole, whole] else [],
            "winner": played.winner(),
        }

    def _bot(self, name: str, source: str | None = None) -> ScriptBot:
        """Return a bot, loading it only once, so that it keeps what it has cached."""
        filename = f"{name}.py" if source is None else "bot.py"
        source = self._house[name] if source is None else source
        if filename not in self._bots or self._bots[filename][0] != source:
            self._bots[filename] = source, ScriptBot(source, filename, self._python)
        return self._bots[filename][1]

    def _play(self, bots: tuple[ScriptBot, ScriptBot], number: int) -> Json:
        """Play one game of a run, with the dice of `arena.sdk.play`. `bots[0]` is the editor's bot."""
        seed, own = divmod(number, 2)
        key = secret_from_seed(seed)
        table, rngs = Table(self._game, key), [Random(bot_seed(key, seat)) for seat in (0, 1)]
        moves: list[int] = []
        output: dict[int, Json] = {}  # by turn
        game = {"number": number + 1, "seed": seed, "seat": own, "moves": moves, "output": output}
        while (seat := table.state["to_move"]) is not None:
            self._report_progress(number)
            bot, turn = bots[0 if seat == own else 1], len(moves) + 1
            try:
                moves.append(bot.choose(table, table.news(seat), rngs[seat]))
            except BotFailure as fault:
                if seat != own:
                    raise RuntimeError(f"the house bot failed with {fault.headline}") from None
                return game | {"fault": fault.as_json()}
            finally:
                if seat == own:
                    output[turn] = bot.take_output()
            table.act(table.game.legal(table.state)[moves[-1]])
        outcomes = {own: "W", None: "D", 1 - own: "L"}
        return game | {"outcome": outcomes[table.game.winner(table.state)]}

    def _report_progress(self, games: int) -> None:
        if monotonic() - self._reported > _REPORT_SECONDS:
            self._reported = monotonic()
            self._report(games)
