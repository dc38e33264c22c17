"""Callbacks that report progress to the command line or the server."""

from collections.abc import Callable
from contextlib import AbstractContextManager

Advance = Callable[[int], None]  # takes the number of games that have just finished
Progress = Callable[[int], AbstractContextManager[Advance]]  # takes the total number of games
