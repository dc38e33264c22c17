"""Makes bundles ready to run on this machine: runtimes, builds and the choice of sandbox."""

from arena.runner.build.workshop import SANDBOXES, BuildError, Program, Workshop

__all__ = ["SANDBOXES", "BuildError", "Program", "Workshop"]
