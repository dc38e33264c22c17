"""Finds where a game's own code failed, so that its author is sent there and not into the arena."""

import os
import traceback
from collections.abc import Container

from arena.games.registry import plugins


def described(error: Exception, packages: Container[str]) -> str | None:
    """Return an error with its last line in one of these top-level packages, or None if it has none there."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        module = frame.f_globals.get("__name__", "")
        if package_of(module) in packages:
            file = os.path.basename(frame.f_code.co_filename)
            return f"{error!r} in {frame.f_code.co_name} ({file}, line {line})"
    return None


def plugin_crash(error: Exception) -> str | None:
    """Return a sentence on an error that came from an installed plug-in's code, or None for any other."""
    for package in {package_of(plugin.module) for plugin in plugins()}:
        if crash := described(error, [package]):
            return f"The plug-in {package} crashed with {crash}."
    return None


def package_of(module: str) -> str:
    return module.partition(".")[0]
