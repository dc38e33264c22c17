"""Callbacks that report progress to the command line or the server."""

from collections.abc import Callable
from contextlib import AbstractContextManager

Advance = Callable[[int], None]  # This is called with the number of games that have just finished.
Progress = Callable[[int], AbstractContextManager[Advance]]  # This is called with the total number of games.
