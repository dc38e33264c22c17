"""Makes bundles ready to run on this machine: runtimes, builds and the choice of sandbox."""

from arena.runner.build.workshop import SANDBOXES, BuildError, Program, Workshop, discard_builds

__all__ = ["SANDBOXES", "BuildError", "Program", "Workshop", "discard_builds"]
