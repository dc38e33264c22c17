"""Runs the builds that `arena.bots` plans, in the sandbox, and keeps their results in the build cache."""

from arena.runner.build.program import BuildError, Choice, Program
from arena.runner.build.workshop import SANDBOXES, Workshop, discard_builds

__all__ = ["SANDBOXES", "BuildError", "Choice", "Program", "Workshop", "discard_builds"]
