"""`arena games`."""

import json
from typing import Any

import click

from arena.cli import options, output
from arena.cli.help import Command
from arena.games import Game, find_game, game_names
from arena.games.registry import OPENSPIEL_NAMES
from arena.support.resources import house_bots, rules_page
from arena.support.text import excerpt


@click.command(cls=Command)
@options.game(required=False)
@click.option("--check", is_flag=True, help="Run the conformance suite on each game.")
@options.as_json
def games(game: str | None, check: bool, as_json: bool) -> None:
    """Set an option with --rule KEY=VALUE or --rules FILE."""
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
