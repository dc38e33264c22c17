"""`arena games --learn`, which trains an evaluator: a model that estimates each seat's chance of winning."""

import os
from contextlib import redirect_stdout

from arena.cli import output
from arena.games import Game
from arena.play import learn
from arena.store.workspace import Workspace


def learn_evaluator(workspace: Workspace, game: Game, seconds: int, ship: bool, as_json: bool) -> None:
    """Learn an evaluator, print how many games it saves, and write it into the plug-in if asked to."""
    if ship:
        learn.require_plugin(game)
    with (
        output.progress(f"Learning {game.name}", learn.rounds_in(seconds), unit="rounds") as bar,
        open(os.devnull, "w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),  # The game's `greedy` runs in this process, and may print.
    ):
        learned = learn.learn(workspace, game, seconds, bar.advance)
    if not as_json:
        _say(learned, game.name)
    shipped = learn.ship(workspace, game) if ship else None
    if as_json:
        paths = {"path": learned.path and str(learned.path), "shipped": shipped and str(shipped)}
        output.say_json(learned._asdict() | paths)
    elif shipped:
        output.say(f"Wrote {shipped}, to ship with the plug-in.")


def _say(learned: learn.Learned, game: str) -> None:
    output.say(
        f"With this evaluator, one game is worth {learned.saving:.1f} plain games "
        f"(measured on {learned.test_games:,} fresh games)."
    )
    if learned.saving_before is not None:
        output.say(f"With the one that was in use, it is worth {learned.saving_before:.1f}.")
    if learned.path:
        output.say(f"It is kept as {learned.path}, and now takes luck out of these rules' results.")
        analyse = output.command_line("leaderboard", "--game", game, "--analyse")
        output.say(f"For games that are already stored, run `{analyse}`.")
    else:
        output.say("That is no clear gain, so it is not kept. More --seconds may help.")
