"""Other ways to play our rules with random bots, for speed.py to compare the arena with.

    python benchmarks/rivals.py kaggle battle 50
    python benchmarks/rivals.py kaggle-tuned battle 50
    python benchmarks/rivals.py pipes battle 1000

Each prints its decisions and the wall and CPU seconds that the games took. Start-up is not timed.
"""

import json
import random
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from timing import Took, clocks

from arena.games import Game, find_game
from arena.games.table import Table

PYTHON_BOT = Path(__file__).with_name("bots") / "plain.py"


def turn(table: Table, seat: int, legal: list[Any]) -> dict[str, Any]:
    """What the arena would tell a bot."""
    view = table.game.view(table.state, seat)
    return {"type": "turn", "state": view, "legal": legal, "events": table.news(seat)}


def pipes(game: Game, games: int) -> tuple[int, Took]:
    """No sandbox, clock, check or record."""
    command = [sys.executable, PYTHON_BOT]
    bots = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]

    def ask(seat: int, message: dict[str, Any]) -> Any:
        bots[seat].stdin.write(json.dumps(message).encode() + b"\n")
        bots[seat].stdin.flush()
        return json.loads(bots[seat].stdout.readline())

    for seat in (0, 1):
        ask(seat, {"type": "start", "seed": seat})
    decisions, began = 0, clocks()
    for number in range(games):
        table = Table(game, b"%d" % number)
        for seat in (0, 1):
            ask(seat, {"type": "start", "seed": 2 * number + seat, "rules": table.game.rules})
        while (seat := table.state["to_move"]) is not None:
            table.act(ask(seat, turn(table, seat, table.game.legal(table.state)))["action"])
            decisions += 1
    wall = began.until_now().wall
    for bot in bots:
        bot.communicate()
    return decisions, Took(wall, began.until_now().cpu)  # the bots' CPU time shows once they have ended


def kaggle(game: Game, games: int, tuned: bool = False) -> tuple[int, Took]:
    """One environment for all games, and agents in its own process.

    It copies and wraps an observation several times a step. So the table stays outside, and only the
    mover has an observation. That is an object, as in its own games; or, `tuned`, one JSON string,
    which is the cheapest thing to copy.
    """
    import kaggle_environments

    pack, unpack = (json.dumps, json.loads) if tuned else (dict, dict)
    table, legal, decisions = Table(game, b""), [], 0

    def interpreter(seats: Any, environment: Any) -> Any:
        nonlocal table, legal, decisions
        if environment.done:
            table = Table(game, random.randbytes(16))
        else:
            table.act(legal[seats[table.state["to_move"]].action])
            decisions += 1
        mover = table.state["to_move"]
        for number, seat in enumerate(seats):
            seat.status, seat.observation.turn = "INACTIVE", ""
            if mover is None:
                seat.status, seat.reward = "DONE", int(table.game.winner(table.state) == number)
            elif mover == number:
                legal = table.game.legal(table.state)
                seat.status, seat.observation.turn = "ACTIVE", pack(turn(table, number, legal))
        return seats

    def agent(observation: Any) -> int:
        return random.randrange(len(unpack(observation.turn)["legal"]))

    specification = {
        "name": game.name,
        "agents": [2],
        "configuration": {"episodeSteps": 1_000_000},
        "observation": {"turn": {"type": ["string", "object"], "default": ""}},
        "action": {"type": "integer", "default": 0},
        "reward": {"type": "integer", "default": 0},
    }
    parts = {"specification": specification, "interpreter": interpreter}
    kaggle_environments.register(game.name, parts | {"renderer": str, "html_renderer": str})
    environment = kaggle_environments.make(game.name)
    random.seed(1)
    began = clocks()
    for _ in range(games):
        environment.run([agent, agent])
        if not table.game.is_over(table.state):
            sys.exit("kaggle-environments left a game unfinished.")
    return decisions, began.until_now()


if __name__ == "__main__":
    rival, name, count = sys.argv[1:]
    rivals = {"kaggle": kaggle, "kaggle-tuned": partial(kaggle, tuned=True), "pipes": pipes}
    decisions, took = rivals[rival](find_game(name)(), int(count))
    print(json.dumps({"decisions": decisions, "took": took}))
