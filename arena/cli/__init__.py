"""The `arena` command. Each subcommand is imported only when it runs, so that help is instant."""

import atexit
import errno
import gc
import os
import re
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from arena.cli.hints import HINTS
from arena.cli.streams import never_fail_to_encode, stdout_is_closed
from arena.errors import ArenaError, AssignmentNotNamed, Hint

# section -> command -> (its module, its summary)
COMMANDS = {
    "Write a bot": {
        "games": ("games", "List the games and their rule options."),
        "play": ("play", "Play a game yourself, against a bot."),
        "new": ("new", "Write a starter bot, or a game, into a new folder."),
        "check": ("check", "Say whether a bot works and, if not, why."),
        "match": ("match", "Play unrated games between two bots."),
        "compare": ("compare", "Play until it is clear which of two bots is stronger."),
        "tune": ("tune", "Find the best values for a bot's parameters."),
        "submit": ("submit", "Check a bot and store it as a new version."),
        "submissions": ("remote", "List what you have submitted to a contest."),
        "history": ("history", "List a bot's games, losses or forfeits."),
        "review": ("review", "Say why a game was lost, or where a bot loses its chances."),
        "replay": ("replay", "Show a game, or debug a bot on it."),
    },
    "Run a tournament": {
        "tournament": ("tournament", "Play, store, rate and publish a tournament."),
        "resume": ("tournament", "Finish a tournament that was interrupted."),
        "leaderboard": ("results", "Show the ratings, best first."),
        "standings": ("results", "Show one tournament's standings."),
        "publish": ("results", "Write the site again from the database."),
        "bots": ("bots", "List the stored bots and their versions."),
        "retire": ("bots", "Take a bot out of play, keeping its history."),
        "restore": ("bots", "Bring a retired bot back."),
        "verify": ("verify", "Check games and ratings against the rules and the dice."),
        "export": ("export", "Write standings, games, an archive, training data or test vectors."),
        "doctor": ("doctor", "Try the sandbox and the languages on this machine."),
    },
    "Run a contest or a class": {
        "serve": ("contest", "Host a contest: take submissions, keep a ladder, serve the site."),
        "token": ("contest", "Print a new token for a competitor, or revoke theirs."),
        "roster": ("contest", "List the competitors, or add them from a spreadsheet."),
        "final": ("contest", "Play the final, with each competitor's last good version."),
        "competitor": ("organiser", "Rename, disqualify or forget a competitor, or give an extension."),
        "marks": ("marks", "Write each student's scores, mark, source and feedback."),
        "appeal": ("appeal", "Decide one student's appeal, or whose a hand-in is."),
        "backup": ("organiser", "Copy all that is stored to one file, or restore it."),
    },
}
_REMEDIES = {
    errno.ENOSPC: "Free some disk space.",
    errno.EDQUOT: "Free some disk space.",
    errno.ENOLCK: "Files cannot be locked there, as on some NFS mounts. Give --results a local folder.",
    errno.EROFS: "Choose a place where you may write.",
    errno.EACCES: "Check its permissions, or choose another place.",
}
if sys.platform == "win32":  # Windows cannot replace a file while it is open.
    _REMEDIES[errno.EACCES] = "Close any program that has it open, or check its permissions."


class Arena(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        never_fail_to_encode()
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for section in COMMANDS.values():
            if cmd_name in section:
                # Our matrices are small, and BLAS threads would only spin on the bots' cores.
                os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
                gc.set_threshold(100_000)  # or collecting garbage takes a sixth of the start-up
                atexit.register(gc.freeze)  # skips the last collection, which takes as long
                module, summary = section[cmd_name]
                command: click.Command = getattr(import_module(f"arena.cli.{module}"), cmd_name)
                if not (command.help or "").startswith(summary):
                    command.help = f"{summary}\n\n    {command.help or ''}"
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(11), summary) for name, (_, summary) in section.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from arena.cli.stopping import Stopped, stoppable

        try:
            with stoppable():
                return super().invoke(ctx)
        except KeyboardInterrupt as stop:
            status = stop.status if isinstance(stop, Stopped) else 130
            _leave(f"\nStopped. {ctx.meta.get('after_interrupt', '')}".rstrip(), status)
        except AssignmentNotNamed as error:
            _leave(f"Error: {error}{_with_each_assignment(ctx, error.choices)}", 1)
        except ArenaError as error:
            hint = _next_step(ctx, error.hint) if error.hint else ""
            gap = "\n" if "\n" in str(error) else " "  # several lines may end in a program's own text
            _leave(f"Error: {error}{gap}{hint}".rstrip(), 1)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            if error.errno == errno.EINVAL and stdout_is_closed():  # Windows' form of a broken pipe
                raise BrokenPipeError(errno.EPIPE, error.strerror) from None
            place = f"{error.filename}: " if error.filename else ""
            _leave(
                f"Error: {place}{error.strerror or error}. {_REMEDIES.get(error.errno or 0, '')}".rstrip(), 1
            )
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            from arena.games.crashes import plugin_crash

            if crash := plugin_crash(error):
                _leave(f"Error: {crash} {_next_step(ctx, 'crash')}", 1)
            error.add_note(_next_step(ctx, "crash"))  # the rules may have returned what the arena cannot use
            raise


def _next_step(context: click.Context, hint: Hint) -> str:
    return HINTS[hint].format(game=context.meta.get("game") or "GAME")


def _with_each_assignment(context: click.Context, choices: dict[str, str]) -> str:
    """Return the command that was typed, once for each assignment that it could be about."""
    from arena.support.shell import quote

    # A database's URL may hold a password.
    typed = " ".join(quote(re.sub(r"\w[\w+]*://.*@.*", "URL", word)) for word in context.meta["typed"])
    return "".join(
        f"\n{meaning}:\n    arena {typed} --assignment {quote(name)}" for name, meaning in choices.items()
    )


def _leave(message: str, status: int) -> NoReturn:
    from arena.support.text import printable

    click.echo(printable(message), err=True)
    sys.exit(status)


@click.group(
    "arena", cls=Arena, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="dice-arena")
def main() -> None:
    """Dice Arena: sandboxed tournaments for bots that play dice games.

    Start with `arena games`, then `arena tournament --game GAME`. Flags go after the command.
    """
