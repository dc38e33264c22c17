"""Runs the builds that `arena.bots` plans, in the sandbox, and keeps their results in the build cache."""

from arena.runner.build.build_cache import SANDBOXES, BuildCache, NoSandbox, discard_builds
from arena.runner.build.program import BuildChoice, BuildError, Program

__all__ = ["SANDBOXES", "BuildCache", "BuildChoice", "BuildError", "NoSandbox", "Program", "discard_builds"]
