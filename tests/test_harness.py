"""The tests' own way of running commands."""

import traceback

import pytest

from arena.games import find_game
from arena.runner import launcher
from tests.bots import bot, descendants, eventually, workers_of
from tests.commands import has_own_traceback


def test_the_arenas_traceback_is_noticed_anywhere_in_stderr():
    with pytest.raises(Exception, match="no game") as raised:
        find_game("no such")
    assert has_own_traceback("Tournament 1 has begun.\n" + "".join(traceback.format_exception(raised.value)))


def test_a_bots_traceback_is_not_taken_for_the_arenas(arena):
    arena.write("broken.py", "from arena.games import find_game\nfind_game('no such')")
    checked = arena("check", "broken.py", "--game", "battle", status=1)
    report = checked.stdout + checked.stderr
    assert 'arena/games/registry.py", line' in report and not has_own_traceback(report)


@pytest.mark.parametrize("cold", [False, True])
def test_a_command_has_a_worker_for_each_core(arena, cold):
    arena.write("slow.py", bot(start="time.sleep(100)"))
    games = ["--games", 4, "--series-games", 1, "--bank-ms", 100_000]
    with arena.start("tournament", "slow.py", "random", "--game", "battle", *games, cold=cold) as process:
        try:
            eventually(lambda: len(workers_of(process.pid)) == min(launcher.available_cores(), 4))
            # Each has its supervisor and a bot, so the signal cannot come in the middle of a worker's start.
            eventually(lambda: all(len(descendants(worker)) > 1 for worker in workers_of(process.pid)))
        finally:
            process.terminate()
        process.communicate()
    assert process.returncode == 143
