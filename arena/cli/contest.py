"""The organiser's `arena token`, `arena roster` and `arena final`."""

from pathlib import Path

import click

from arena.cli import options, output
from arena.cli.help import Command
from arena.cli.options import PoolOptions
from arena.errors import ArenaError
from arena.people import competitors, tokens
from arena.people.roster import NoNameColumn, read_roster
from arena.play.running import DEFAULT_GAMES, Settings, begin
from arena.store.contest import hosted_contest
from arena.store.tournaments import FINAL
from arena.store.workspace import Workspace
from arena.support.tables import Row, csv_text
from arena.support.text import counted


@click.command(cls=Command)
@click.argument("name")
@click.option("--revoke", is_flag=True, help="Give no new token. Their bot plays on, until `arena retire`.")
@options.workspace(create=True)
def token(name: str, revoke: bool, workspace: Workspace) -> None:
    """A new NAME is added as a competitor. The token that they had stops working."""
    if revoke:
        output.say(f"The token of {tokens.revoke_token(workspace, name).name} is revoked.")
    else:
        output.say(tokens.issue_token(workspace, name))


@click.command(cls=Command)
@click.argument("file", type=options.FILE, required=False, metavar="[FILE]")
@click.option("--column", metavar="HEADING", help="The column of names.  [default: found by its heading]")
@click.option("--tokens", "tokens_file", type=options.FILE, help="Write the tokens to this new .csv file.")
@options.workspace(create=True)
def roster(file: Path | None, column: str | None, tokens_file: Path | None, workspace: Workspace) -> None:
    """Each new competitor's token is printed, as CSV, this once. Those already there keep theirs."""
    if file is None:
        if column or tokens_file:
            raise click.UsageError("Name the roster's FILE.")
        return _list_competitors(workspace)
    try:
        read = read_roster(file, column)
    except NoNameColumn as error:
        raise ArenaError(f"{error} Or say which column has the names with --column HEADING.") from None
    if read.encoding_note:
        output.note(f"{read.encoding_note} `arena competitor NAME --rename NEW` corrects a stored name.")
    tokens.delete_unissued_file(workspace)
    if tokens_file and tokens_file.exists():
        raise ArenaError(f"{tokens_file} exists, and may hold the only copy of some tokens. Name a new file.")

    def hand_over(rows: list[Row]) -> None:
        if tokens_file:
            tokens.write_file(workspace, rows, tokens_file)
        output.say("\n".join(row["name"] for row in rows) if tokens_file else csv_text(rows).rstrip())

    added = tokens.enrol_with_tokens(workspace, read.people, hand_over)
    return output.note(f"Added {counted(added, 'competitor')}; {len(read.people) - added} already there.")


@click.command(cls=Command)
@options.game(required=False)
@click.option(
    "--games",
    type=click.IntRange(1, 10**9),
    default=DEFAULT_GAMES,
    show_default=True,
    metavar="N",
    help="Games for each pairing, half in each seat.",
)
@options.pool_options
@options.workspace()
@options.as_json
def final(
    game: str | None, games: int, pool_options: PoolOptions, workspace: Workspace, as_json: bool
) -> None:
    """A round robin that includes the house bots, under the settings that were last served."""
    from arena.cli.tournament import play_out, report
    from arena.contest.final import check_over, finalists

    if pool_options.sandbox == "none":
        raise ArenaError("A final runs other people's code, so it needs a sandbox. Leave out --sandbox none.")
    if (contest := hosted_contest(workspace)) is None:
        raise ArenaError(
            f"No contest has been served from {workspace.folder}. Check --results, or run `arena serve` once."
        )
    conditions = contest.conditions(game)
    check_over(workspace, contest)
    with pool_options.pool(workspace) as pool:
        entered = finalists(workspace, pool, contest, conditions.game, output.note)
        chosen = Settings(conditions, games=games, title=FINAL)
        ended = play_out(workspace, pool, begin(workspace, pool, chosen, entered))
    report(workspace, ended, as_json, open_page=False)


def _list_competitors(workspace: Workspace) -> None:
    everyone = competitors.activities(workspace)
    is_class = any(activity.competitor.system for activity in everyone)  # whose roster issues no tokens
    rows: list[Row] = [
        {
            "Competitor": one.name,
            "ID": one.ident or one.account or "",
            "Team": team,
            "Token": "valid" if one.has_token else "none" if is_class else "revoked",
            "Submissions": submissions,
            "Bots": ", ".join(f"{name} ({game})" for game, name in bots.items()),
            "Extension (UTC)": f"{one.deadline:%F %R}" if one.deadline else "",
            "State": "disqualified" * one.disqualified,
        }
        for one, team, submissions, bots in everyone
    ]
    if not rows:
        return output.say(
            "There are no competitors yet. Add them with `arena token NAME` or `arena roster FILE`."
        )
    shown = [title for title in rows[0] if title == "Bots" or any(row[title] != "" for row in rows)]
    left = [title for title in shown if title != "Submissions"]
    return output.say_table(shown, ([row[title] for title in shown] for row in rows), left)
