"""Lets a test hold the ladder of a warm `arena serve`, which would otherwise play for as long as it runs."""

import time
from pathlib import Path
from unittest.mock import patch

HELD = "ladder-is-held"  # The ladder waits while this file is in the server's working folder.


def install():
    """Make the ladders of this process wait, before each tournament and series, while they are held."""
    from arena.contest.ladder import LadderQueue

    step, give_way = LadderQueue.step, LadderQueue.give_way

    def step_unless_held(ladder):
        return not Path(HELD).exists() and step(ladder)

    def give_way_and_wait(ladder):
        give_way(ladder)
        while Path(HELD).exists():
            time.sleep(0.1)

    patch.multiple(LadderQueue, step=step_unless_held, give_way=give_way_and_wait).start()
