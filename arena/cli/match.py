"""`arena match`."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import msgspec

from arena.authoring import practice, resolve
from arena.authoring.practice import Practice
from arena.cli import options, output, replay
from arena.cli.options import Machines, Terms
from arena.games.dice import new_secret
from arena.records.saved_game import SavedGame, write_game
from arena.store.workspace import Workspace
from arena.support.text import counted


@click.command()
@click.argument("wanted", nargs=2, metavar="A B")
@click.option("--games", type=click.IntRange(1, 10**7), default=1, show_default=True, metavar="N")
@click.option("--transcript", type=options.FILE, help="Write every message and answer, as JSON lines.")
@click.option(
    "--save", type=options.FILE, help="Save a game for `arena replay`: A's first loss, else the first game."
)
@click.option("--html", type=options.FILE, help="Write that game as one self-contained page.")
@options.series_games
@options.terms
@options.machines
@options.workspace()
@options.as_json
@options.open_page
def match(
    wanted: tuple[str, str],
    games: int,
    transcript: Path | None,
    save: Path | None,
    html: Path | None,
    series_games: int,
    terms: Terms,
    machines: Machines,
    workspace: Workspace,
    as_json: bool,
    open_page: bool,
) -> None:
    """A has seat 0 in the first half of the games, and the second half repeats their dice."""
    conditions = terms.conditions(machines.sandbox)
    rows: list[dict[str, Any]] = []
    results: Counter[str] = Counter()
    forfeits: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    kept: dict[str, SavedGame] = {}
    with machines.pool(workspace) as pool, ExitStack() as stack:
        bots = resolve.ready(workspace, pool, conditions.game, wanted)
        wire = stack.enter_context(transcript.open("wb")) if transcript else None
        progress = stack.enter_context(output.progress("Playing", games))
        venue = Practice(pool, conditions, new_secret(terms.seed), terms.fresh)
        for leg in practice.match(venue, bots, games, series_games, transcribe=bool(wire)):
            for game in leg.games:
                record = game.record
                result = (
                    "drawn" if record.winner is None else "won" if record.winner == leg.first_seat else "lost"
                )
                results[result] += 1
                kept.setdefault("first", game)
                kept.setdefault(result, game)
                rows += [_row(game)] if as_json else []
                if record.forfeiter is not None:
                    forfeits[game.names[record.forfeiter], record.reason].append(record.detail)
            if wire:
                wire.write(leg.record.transcript)
            progress.advance(len(leg.games))

    shown = kept.get("lost", kept["first"])
    if as_json:
        output.say_json({"games": rows})
    else:
        output.say(
            f"{shown.result()} ({counted(shown.record.decisions, 'turn')})"
            if games == 1
            else _score(bots, results)
        )
        for (name, reason), details in forfeits.items():
            output.say(f"\n{name} forfeited {counted(len(details), 'game')} ({reason}).\n{details[0]}")
    if save:
        write_game(shown, save)
        output.note(f"Saved {'a loss' if 'lost' in kept else 'the first game'}: arena replay {save}")
    if html or open_page:
        replay.write_page(shown, html or workspace.folder / "replay.html", open_page)


def _row(game: SavedGame) -> dict[str, Any]:
    record = game.record
    row = {"seats": game.names, "winner": record.winner, "reason": record.reason, "detail": record.detail}
    timing = {"timing": msgspec.to_builtins(record.timing)} if record.timing else {}
    return row | {"decisions": record.decisions, "played": record.played} | timing


def _score(bots: list[resolve.Contender], results: Counter[str]) -> str:
    share = (results["won"] + results["drawn"] / 2) / results.total()
    return (
        f"{bots[0].label} against {bots[1].label}: {results['won']:,} won, {results['drawn']:,} drawn, "
        f"{results['lost']:,} lost, a score of {share:.1%}."
    )
