"""What `--sandbox auto` means on Windows and macOS, which have no sandbox. See docs/systems.md."""

import sys
from pathlib import Path

import click

from arena.errors import ArenaError
from arena.play.own_bots import ON_LINUX, OwnBots
from arena.runner.build import BuildCache
from arena.runner.launcher import HAS_SANDBOXES
from arena.store.workspace import Workspace


def runs_only_own_bots(sandbox: str) -> bool:
    """Return whether the current command runs bots unconfined, and so only the user's own."""
    return sandbox == "auto" and not HAS_SANDBOXES and not click.get_current_context().params.get("cluster")


def own_bots(workspace: Workspace) -> OwnBots:
    folder = Path(click.get_app_dir("dice-arena"), "own-bots")
    return OwnBots(folder, workspace, _ask if sys.stdin.isatty() and sys.stderr.isatty() else None)


def build_cache(workspace: Workspace, sandbox: str) -> BuildCache:
    """Return the build cache for a value of `--sandbox`."""
    if runs_only_own_bots(sandbox):
        return BuildCache(workspace.cache, "none", vet=own_bots(workspace).require)
    return BuildCache(workspace.cache, sandbox, workspace.private)


def require_linux(what: str) -> None:
    """Refuse work that runs other people's bots, if this system has no sandbox."""
    if not HAS_SANDBOXES:
        raise ArenaError(f"{what} runs other people's code, and this system has no sandbox. {ON_LINUX}")


def _ask(question: str) -> bool:
    return click.confirm(question, err=True)
