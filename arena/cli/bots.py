"""The `arena bots`, `retire` and `restore` commands, which list stored bots and take them out of play."""

import click

from arena.cli import completion, options, output
from arena.cli.help import Command
from arena.cli.results import say_json_with_owners, with_owner
from arena.people.competitors import real_names
from arena.play.entries import set_retired
from arena.reports.history import every_version
from arena.store.bots import Version
from arena.store.workspace import Workspace


@click.command(cls=Command)
@options.game(required=False)
@options.workspace()
@options.as_json
def bots(game: str | None, workspace: Workspace, as_json: bool) -> None:
    """A version never changes. Name one as NAME@N in any command."""
    versions = every_version(workspace, game)
    if as_json:
        keys = ("game", "name", "language", "digest", "current", "retired", "house")
        rows = [
            {key: getattr(v, key) for key in keys}
            | {"version": v.number, "submitted": f"{v.submitted_at:%FT%TZ}"}
            for v in versions
        ]
        say_json_with_owners({"bots": rows}, real_names(workspace))
    elif versions:
        headers = ["Game", "Bot", "Language", "Submitted (UTC)", "State"]
        owners = real_names(workspace)
        table = (
            [v.game, with_owner(v.label, owners), v.language, f"{v.submitted_at:%F %R}", _state(v)]
            for v in versions
        )
        output.say_table(headers, table, left=headers)
    else:
        output.say("No bot is stored yet. Add one with `arena submit PATH --game GAME`.")


@click.command(cls=Command)
@click.argument("name", shell_complete=completion.bots)
@options.game()
@options.workspace()
def retire(name: str, game: str, workspace: Workspace) -> None:
    """The bot leaves the leaderboard and the default field. Its games still count for its opponents."""
    name = set_retired(workspace, game, name, retired=True)
    output.say(f"{name} is retired. `{output.command_line('publish')}` updates the site.")


@click.command(cls=Command)
@click.argument("name", shell_complete=completion.bots)
@options.game()
@options.workspace()
def restore(name: str, game: str, workspace: Workspace) -> None:
    """The bot returns with its versions and its rating."""
    name = set_retired(workspace, game, name, retired=False)
    output.say(f"{name} is back. `{output.command_line('publish')}` updates the site.")


def _state(version: Version) -> str:
    if not version.current:
        return "not current"
    return "retired" if version.retired else "house bot" if version.house else "current"
