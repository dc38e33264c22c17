"""The flags that several commands share, gathered into one object for each group."""

import functools
import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from arena.cli import completion, confinement
from arena.errors import ArenaError
from arena.games import Game, find_game
from arena.records.protocol import Limits
from arena.records.record import LOG_KB, SERIES_GAMES, Conditions, RecordingOptions
from arena.runner.build import SANDBOXES, BuildCache, NoSandbox
from arena.runner.pools import Pool
from arena.store.workspace import Workspace
from arena.support.settings import parse_rule, read_rules

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
FILE = click.Path(path_type=Path, dir_okay=False)
_USUAL = Limits()


def gathered(name: str, make: Callable[..., Any], *options: Decorator) -> Decorator:
    """Return a decorator that adds click options to a command, and gathers their values into one argument.

    The command gets `make(**values)` as its argument `name`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            own = {parameter: given.pop(parameter) for parameter in inspect.signature(make).parameters}
            return command(**given, **{name: make(**own)})

        decorated: Command = run
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def workspace(create: bool = False) -> Decorator:
    def make(results: Path, db: str | None) -> Workspace:
        made = Workspace(results, db, create)
        click.get_current_context().call_on_close(made.close)
        return made

    folder = click.Path(path_type=Path, file_okay=False)
    return gathered(
        "workspace",
        make,
        click.option(
            "--results",
            type=folder,
            default="results",
            envvar="ARENA_RESULTS",
            metavar="DIR",
            help="Holds all that the arena stores.  [default: results; or ARENA_RESULTS]",
        ),
        click.option(
            "--db",
            envvar="ARENA_DB",
            metavar="URL",
            help="Another database than DIR/arena.db.  [or ARENA_DB]",
        ),
    )


def game(required: bool = True, cls: type[click.Option] = click.Option) -> Decorator:
    def known(context: click.Context, _: click.Parameter, name: str | None) -> str | None:
        context.meta["game"] = name  # for the commands that error messages suggest
        # A contest's server may have a game that this machine lacks.
        return name if name is None or context.params.get("server") else find_game(name).name

    return click.option(
        "--game",
        cls=cls,
        required=required,
        callback=known,
        shell_complete=completion.games,
        metavar="GAME",
        help="See `arena games`.",
    )


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
assignment = click.option(
    "--assignment", metavar="NAME", help="The class's assignment.  [default: the only one]"
)
open_page = click.option("--open", "open_page", is_flag=True, help="Open the page in a browser.")
offline = click.option(
    "--offline", is_flag=True, help="From now on, keep Pyodide and the editor in the site. Needs npm once."
)
start = click.option("--from", "start", type=FILE, help="Start from this saved position.")
rule = click.option(
    "--rule", multiple=True, metavar="KEY=VALUE", help="A rule option: JSON or a bare word. Repeatable."
)
rules = click.option("--rules", type=FILE, help="Rule options from a TOML or JSON file.")
series_games = click.option(
    "--series-games",
    type=click.IntRange(1, 10_000),
    default=SERIES_GAMES,
    show_default=True,
    metavar="N",
    help="The most games that a bot plays in one process.",
)
sandbox = click.option(
    "--sandbox",
    type=click.Choice(["auto", *SANDBOXES, "none"], case_sensitive=False),
    default="auto",
    help="auto takes the strongest that works; none is only for bots that you trust.",
)


@dataclass
class PoolOptions:
    """The command-line options for running bots: the sandbox, and the local workers or the cluster."""

    sandbox: str
    workers: int | None
    verbose: bool
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.cluster and self.workers:
            raise click.UsageError(
                "--workers is for this machine, but --cluster or ARENA_CLUSTER names a cluster. Drop one."
            )

    def pool(self, workspace: Workspace, early_workers: int = 0) -> Pool:
        """Open the pool. `early_workers` start while the sandbox is tried and the bots are built."""
        logging.basicConfig(format="%(processName)s: %(message)s" if self.verbose else "%(message)s")
        logging.getLogger("arena").setLevel(logging.INFO if self.verbose else logging.WARNING)
        if self.cluster:
            from arena.runner.pools.cluster import ClusterPool

            return ClusterPool(self.cluster, self.sandbox, workspace.folder)
        from arena.runner.pools.local import LocalPool, SeriesWorkers

        workers = SeriesWorkers(workspace.cache, self.workers)
        try:
            workers.start_early(early_workers)
            return LocalPool(self._build_cache(workspace), workers, workspace.folder)
        except BaseException:
            workers.close()
            raise

    def _build_cache(self, workspace: Workspace) -> BuildCache:
        try:
            return confinement.build_cache(workspace, self.sandbox)
        except NoSandbox as error:
            raise NoSandbox(
                f"{error} For bots that you trust, --sandbox none runs them unconfined."
            ) from None


pool_options = gathered(
    "pool_options",
    PoolOptions,
    click.option(
        "--workers",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Worker processes.  [default: one a core]",
    ),
    click.option(
        "--cluster",
        envvar="ARENA_CLUSTER",
        metavar="ADDRESS",
        help="Play on the workers of this Dask scheduler.  [or ARENA_CLUSTER]",
    ),
    sandbox,
    click.option("--verbose", "-v", is_flag=True, help="Show the workers' log."),
)


def game_with(game: str, rule: tuple[str, ...], rules: Path | None) -> Game:
    """Return the game with its rule options set. --rule overrides --rules, which overrides --config."""
    meta = click.get_current_context().meta
    meta["game"] = game  # for the commands that error messages suggest
    options = dict(meta.get("rules", {}))  # from a tournament file
    options |= read_rules(rules) if rules else {}
    return find_game(game)(options | dict(map(parse_rule, rule)))


@dataclass
class PlayOptions:
    """The game, its rules and the bots' limits, as given on the command line."""

    game: str
    rule: tuple[str, ...]
    rules: Path | None
    start_ms: int
    move_ms: int
    bank_ms: int
    memory_mb: int
    seed: int | None
    fresh: bool

    def conditions(self, sandbox: str) -> Conditions:
        try:
            limits = Limits(
                start_ms=self.start_ms, move_ms=self.move_ms, bank_ms=self.bank_ms, memory_mb=self.memory_mb
            )
        except ArenaError as error:
            raise click.UsageError(str(error)) from None
        sandboxed = sandbox != "none" and not confinement.runs_only_own_bots(sandbox)
        return Conditions.of(game_with(self.game, self.rule, self.rules), limits, sandboxed)


def _limit(name: str, meaning: str) -> Decorator:
    default = getattr(_USUAL, name.replace("-", "_"))
    return click.option(f"--{name}", type=int, default=default, show_default=True, metavar="N", help=meaning)


def _play_options(game_option: Decorator) -> Decorator:
    return gathered(
        "play_options",
        PlayOptions,
        game_option,
        rule,
        rules,
        _limit("start-ms", "Time for a bot to start."),
        _limit("move-ms", "Time for each move."),
        _limit("bank-ms", "Extra time for each game."),
        _limit("memory-mb", "Memory for all of a bot's processes."),
        click.option("--seed", type=int, metavar="N", help="Derive the dice from this number, for practice."),
        click.option("--fresh", is_flag=True, help="New processes for every game."),
    )


play_options, optional_play_options = _play_options(game()), _play_options(game(required=False))


def _recording(no_luck: bool, log_kb: int) -> RecordingOptions:
    return RecordingOptions(luck=not no_luck, log_kb=log_kb)


log_kb = click.option(
    "--log-kb",
    type=click.IntRange(1, 1024),
    default=LOG_KB,
    show_default=True,
    metavar="N",
    help="How much of a bot's log is kept for each game.",
)
recording = gathered(
    "recording",
    _recording,
    click.option("--no-luck", is_flag=True, help="Do not work out each game's luck."),
    log_kb,
)
