"""The `arena new` command, which writes a starter bot, or a starter game, into a new folder."""

import os
import sys
from pathlib import Path

import click

from arena.bots.languages import ALIASES, LANGUAGES
from arena.bots.toolchains import toolchain
from arena.cli import confinement, options, output
from arena.cli.help import Command
from arena.errors import ArenaError
from arena.games import find_game
from arena.play import lookup
from arena.play.plugin_starter import game_name, plugin_files
from arena.play.starters import STARTER_LANGUAGES, main_file, starter_files
from arena.store.workspace import Workspace
from arena.support import shell
from arena.support.files import filling, is_vacant, windows_problem
from arena.support.names import checked_name

_RENAME = "Choose another name for the folder."


class LanguageChoice(click.Choice[str]):
    """A click choice of language that also accepts bot.toml's other spellings, such as c++."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        spelt = str(choice).lower()
        return ALIASES.get(spelt, spelt)


class RequiredForBots(click.Option):
    """A required option that --plugin does without."""

    def value_is_missing(self, value: object) -> bool:
        return (
            super().value_is_missing(value) and click.get_current_context().params.get("plugin") is not True
        )


@click.command(cls=Command)
@click.argument("path", type=click.Path(path_type=Path))
@options.game(cls=RequiredForBots)
@click.option(
    "--language",
    type=LanguageChoice(STARTER_LANGUAGES),
    default="python",
    help="The language.  [default: python]",
)
@click.option(
    "--plugin", is_flag=True, is_eager=True, help="Write a new game, and not a bot. Give no --game."
)
@options.workspace()
@options.as_json
def new(
    path: Path, game: str | None, language: str, plugin: bool, workspace: Workspace, as_json: bool
) -> None:
    """The bot takes the folder's name. It plays at random until you change its `decide` function."""
    if sys.platform == "win32" and path.name != ".." and (problem := windows_problem(path.name)):
        raise ArenaError(f"{problem} {_RENAME}")
    if plugin and (game or language != "python"):
        raise click.UsageError("--plugin writes a new game in Python, so it takes no --game or --language.")
    if game:
        _new_bot(path, game, language, workspace, as_json)
    else:
        _new_game(path, as_json)


def _write(path: Path, files: dict[str, bytes]) -> None:
    if not is_vacant(path):
        raise ArenaError(f"{path} exists, and is not an empty folder. {_RENAME}")
    with filling(path) as staging:
        for file, content in files.items():
            (staging / file).parent.mkdir(exist_ok=True)
            (staging / file).write_bytes(content)


def _new_game(path: Path, as_json: bool) -> None:
    name = game_name(os.path.basename(os.path.abspath(path)))
    _write(path, files := plugin_files(name))
    if as_json:
        output.say_json({"name": name, "language": "python", "files": list(files)})
        return
    output.say(
        f"Wrote {name}, a small dice game. Put your own rules in {path / next(iter(files))}. Next:\n\n"
        f"    pip install -e {shell.quote(os.path.abspath(path))}\n"
        f"    arena games --game {name} --check\n"
        f"    {output.command_line('tournament', '--game', name)}"
    )


def _new_bot(path: Path, game: str, language: str, workspace: Workspace, as_json: bool) -> None:
    name = checked_name(os.path.basename(os.path.abspath(path)), _RENAME)
    lookup.check_name_is_free(game, name, _RENAME)
    _write(path, files := starter_files(language, find_game(game)))
    if confinement.runs_only_own_bots("auto"):
        confinement.own_bots(workspace).add(path)
    try:
        if tool := LANGUAGES[language].tool:
            toolchain(tool)
    except ArenaError as missing:
        output.note(str(missing))
    if as_json:
        output.say_json({"name": name, "language": language, "files": list(files)})
        return
    output.say(
        f"Wrote {name}, a {game} bot that plays at random. Change `decide` in "
        f"{path / main_file(language).name};\n{path / 'README.md'} shows what it is told. Next:\n\n"
        f"    {output.command_line('check', str(path), '--game', game)}\n"
        f"    {output.command_line('match', str(path), 'greedy', '--game', game, '--games', '100')}"
    )
