"""How long work tells a door how far it has come."""

from collections.abc import Callable
from contextlib import AbstractContextManager

Advance = Callable[[int], None]  # hears how many more games are done
Progress = Callable[[int], AbstractContextManager[Advance]]  # is told how many there are
