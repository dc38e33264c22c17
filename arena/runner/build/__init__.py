"""Makes bundles ready to run on this machine: runtimes, builds and the choice of sandbox."""

from arena.runner.build.program import BuildError, Choice, Program
from arena.runner.build.workshop import SANDBOXES, Workshop, discard_builds

__all__ = ["SANDBOXES", "BuildError", "Choice", "Program", "Workshop", "discard_builds"]
