"""The `arena games` command, which lists games, checks their rules, and learns evaluators for them."""

import json
from pathlib import Path
from typing import Any

import click

from arena.bots.house import house_bots
from arena.cli import completion, options, output
from arena.cli.help import Command
from arena.games import Game, find_game, game_names
from arena.games.registry import OPENSPIEL_NAMES
from arena.store.workspace import Workspace
from arena.support.resources import rules_page
from arena.support.text import counted, excerpt

LEARNING_SECONDS = 60
ANSWER_SECONDS = 10


@click.command(cls=Command)
@options.game(required=False)
@click.option("--check", is_flag=True, help="Run the conformance suite on each game.")
@click.option(
    "--rewrite",
    metavar="COMMAND",
    help="Run your own program for the rules of --game, and check it against the test vectors.",
)
@click.option(
    "--states",
    type=click.IntRange(1, 10**7),
    metavar="N",
    help="With --rewrite: check whole random games of at least this many states, as `export --vectors` does.",
)
@click.option(
    "--learn",
    metavar="GAME",
    shell_complete=completion.games,
    help="Learn an evaluator for this game, by self-play.",
)
@click.option(
    "--seconds",
    type=click.IntRange(1, 86_400),
    metavar="N",
    help=f"About how long to learn for [default: {LEARNING_SECONDS}], or how long --rewrite waits for each "
    f"answer [default: {ANSWER_SECONDS}].",
)
@click.option("--ship", is_flag=True, help="Also write the learned evaluator into the game's plug-in.")
@options.rule
@options.rules
@options.workspace()
@options.as_json
def games(
    game: str | None,
    check: bool,
    rewrite: str | None,
    states: int | None,
    learn: str | None,
    seconds: int | None,
    ship: bool,
    rule: tuple[str, ...],
    rules: Path | None,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Set an option with --rule KEY=VALUE or --rules FILE."""
    if rewrite is not None:
        if game is None or check or learn or ship:
            raise click.UsageError("--rewrite needs --game GAME, and takes no --check, --learn or --ship.")
        _check_rewrite(
            options.game_with(game, rule, rules), rewrite, seconds or ANSWER_SECONDS, states, as_json
        )
    elif states:
        raise click.UsageError("Here, --states goes with --rewrite COMMAND.")
    elif learn is not None:
        from arena.cli.learn import learn_evaluator

        if game or check:
            raise click.UsageError("--learn names its own game, and runs no checks. Drop --game and --check.")
        learn_evaluator(
            workspace, options.game_with(learn, rule, rules), seconds or LEARNING_SECONDS, ship, as_json
        )
    elif seconds or ship or rule or rules:
        raise click.UsageError(
            "Here, --seconds, --ship, --rule and --rules go with --learn GAME, and all but --ship "
            "with --rewrite COMMAND."
        )
    else:
        _list(game, check, as_json)


def _check_rewrite(game: Game, command: str, seconds: int, states: int | None, as_json: bool) -> None:
    from arena.reports.rewrite import check_rewrite

    vectors, reached = check_rewrite(game, command, seconds, states)
    if as_json:
        output.say_json({"vectors": vectors, "phases": reached.phases})
    else:
        output.say(f"The program agrees with the rules of {game.name} on all {counted(vectors, 'vector')}.")
        output.say(f"Phases: {', '.join(reached.phases)}")


def _list(game: str | None, check: bool, as_json: bool) -> None:
    chosen = [find_game(name) for name in ([game] if game else game_names())]
    if check:
        from arena.conformance import CHECKS

        for rules in chosen:
            for one in CHECKS:
                one(rules())
            output.note(f"{rules.name} passes all {len(CHECKS)} checks.")
    if as_json:
        output.say_json({"games": list(map(_described, chosen))})
    elif not check:
        for rules in chosen:
            output.say(f"{rules.name}: {rules.title}", bold=True)
            output.say(
                f"{rules.summary}\nHouse bots: {', '.join(house_bots(rules))}\nRules: "
                f"{rules_page(rules) or 'no page'}"
            )
            rows = ([o.name, excerpt(json.dumps(o.default), 30), o.help] for o in rules.declared_options)
            output.say_table(headers := ["Option", "Default", "Meaning"], rows, left=headers)
            output.say()
        if not game:
            output.say(f"With the extra `openspiel`, --game also takes {', '.join(OPENSPIEL_NAMES)}.")


def _described(game: type[Game]) -> dict[str, Any]:
    declared = [{"name": o.name, "default": o.default, "help": o.help} for o in game.declared_options]
    facts = {"name": game.name, "version": game.version, "title": game.title, "summary": game.summary}
    return facts | {"options": declared, "house_bots": list(house_bots(game))}
