"""The `arena play` command, in which a person plays a bot, in the terminal or in a browser."""

import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import click
from click.core import ParameterSource

from arena.analysis.evaluators import has_evaluator
from arena.analysis.judge import THOROUGH
from arena.analysis.review import review
from arena.cli import completion, confinement, options, output
from arena.cli.help import Command
from arena.cli.human_player import HumanPlayer
from arena.cli.options import PlayOptions
from arena.cli.review_text import say_game
from arena.errors import ArenaError
from arena.games import Game, game_names
from arena.games.dice import new_secret
from arena.games.registry import installed
from arena.play import lookup, positions
from arena.records.record import SeatedBot, Series
from arena.runner.referee.worker import Worker
from arena.store import practice
from arena.store.workspace import Workspace


@click.command(cls=Command)
@click.argument("wanted", default="greedy", metavar="[BOT]", shell_complete=completion.bots)
@click.option(
    "--seat", type=click.IntRange(0, 1), default=0, show_default=True, metavar="0|1", help="Your seat."
)
@click.option("--open", "open_page", is_flag=True, help="Play in a browser, which also has an editor.")
@options.start
@options.play_options
@options.sandbox
@options.workspace()
def play(
    wanted: str,
    seat: int,
    open_page: bool,
    start: Path | None,
    play_options: PlayOptions,
    sandbox: str,
    workspace: Workspace,
) -> None:
    """BOT is greedy unless you name another. You have no clock."""
    conditions = play_options.conditions(sandbox)
    if open_page:
        if start:
            raise click.UsageError("A game in the browser cannot start from a position. Leave out --open.")
        _play_in_browser(conditions.load_game(), wanted, seat, play_options.seed, workspace)
        return
    game, bot = conditions.load_game(), lookup.find(workspace, conditions.game, wanted)
    bot.require_rules(conditions)
    series = Series(
        number=0,
        conditions=conditions,
        bots=(bot.seated(), SeatedBot(name="Player")) if seat else (SeatedBot(name="Player"), bot.seated()),
        key=new_secret(play_options.seed),
        games=1,
        opening=positions.read(start, game).position.opening if start else (),
    )
    program = confinement.build_cache(workspace, sandbox).prepare(bot.submission.bundle)
    person = HumanPlayer(game, series.names, workspace.cache)
    with Worker() as worker, practice.keeping(workspace, series.key) as run:
        played = run.add(series, worker.run(series, [program, person] if seat else [person, program]), seat)
    saved = played.game(0)
    if saved.record.detail:
        output.say(f"{bot.label} forfeits ({saved.record.reason}). {saved.record.detail}")
    output.say({None: "A draw.", seat: "You win!"}.get(saved.record.winner, "You lose."), bold=True)
    offered = (
        has_evaluator(game, workspace.folder)
        and sys.stdin.isatty()
        and click.confirm("Review the game?", default=True)
    )
    if offered and (found := review(saved, workspace.cache, THOROUGH)):
        output.say()
        say_game(found, seat, everything=False)
    for game_id in map(str, played.ids):
        again = output.command_line("review" if has_evaluator(game, workspace.folder) else "replay", game_id)
        output.note(f"To look back at it: {again} --seat {seat}")


def _play_in_browser(game: Game, rival: str, seat: int, seed: int | None, workspace: Workspace) -> None:
    """Serve every game's page on loopback until Ctrl-C, and open this game's."""
    import webbrowser

    from arena.site import paths
    from arena.site.browser import loopback, sources

    # With nothing asked for, the page goes on with the game that it has stored.
    source = click.get_current_context().get_parameter_source
    asked = {"rival": rival, "seat": seat, "seed": seed}
    is_new = any(source(name) is not ParameterSource.DEFAULT for name in ("wanted", "seat", "seed"))
    if source("wanted") is not ParameterSource.DEFAULT and rival not in (
        bots := sources.public_bots(type(game))
    ):
        raise click.UsageError(
            f"In the browser, BOT is one of: {', '.join(bots)}. To play your own, paste it into the editor."
        )
    others = [other() for name in game_names() if name != game.name and (other := installed(name))]
    pages = loopback.make_pages([game, *others], _local_copy(workspace))
    with loopback.listen(pages, paths.play(game.name)) as server:
        if server.server_port != loopback.PORT:
            output.note(
                f"Port {loopback.PORT} is in use, so the page will lack the code that you saved there."
            )
        wish = "".join(f"&{name}={value}" for name, value in asked.items() if is_new and value is not None)
        address = f"http://127.0.0.1:{server.server_port}/{paths.play(game.name)}#play{wish}"
        output.say(f"{game.title} is at {address}. Ctrl-C stops.")
        # A browser that runs in the terminal would keep this call from returning.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()


def _local_copy(workspace: Workspace) -> Path | None:
    """Return a folder with Pyodide and the editor: the site's, or one in the cache. None if npm fails."""
    from arena.site.browser import runtime

    if runtime.has_copy(workspace.offline):
        return workspace.offline
    if not runtime.has_copy(folder := workspace.cache / "browser"):
        output.note("Getting Pyodide and the editor through npm. This is done once.")
        try:
            runtime.fetch_copy(folder)
        except ArenaError as error:
            output.note(f"{error} Until then, the page loads them from {urlsplit(runtime.CDN).hostname}.")
            return None
    return folder
