"""The operating-system back ends behind `arena.runner.launcher`."""
