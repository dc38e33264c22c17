"""The pool of processes starts workers when it is asked to, and kills a frozen one and no other."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import Conditions, RecordingOptions, SeatedBot, Series
from arena.runner import pools
from arena.runner.pools import processes
from arena.runner.pools.local import LocalPool, SeriesWorkers
from arena.runner.pools.processes import Failure, Handler, ProcessPool
from tests.bots import bot, eventually, running_in, workers_of


class Sleeper(Handler):
    def handle(self, request):
        time.sleep(request)
        return os.getpid()


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(processes, "MISSED_HEARTBEATS", 2)
    monkeypatch.setattr(processes, "_SLOW_START", 60)


def test_a_slow_worker_is_left_alone_and_a_frozen_one_is_named_and_replaced():
    with closing(ProcessPool(Sleeper, 1)) as pool:
        pool.submit("slow", 3)
        key, pid = pool.next_reply()
        assert key == "slow" and isinstance(pid, int)
        os.kill(pid, signal.SIGSTOP)
        pool.submit("too large for the pipe", bytes(10**7))
        assert pool.next_reply()[1] == Failure(f"its worker, process {pid}, froze and was killed.")
        pool.submit("next", 0)
        assert isinstance(pool.next_reply()[1], int)


def test_a_frozen_workers_series_is_played_again_and_no_bot_is_blamed(landlocked, caplog):
    bundle = Bundle.of({"bot.py": bot(start="time.sleep(0.2)").encode()})
    conditions = Conditions.of(find_game("battle")({"hq": 1}), Limits(), True)
    series = [Series(number, conditions, (SeatedBot(bundle.digest),) * 2, b"key", 1) for number in range(2)]
    others = set(workers_of(os.getpid()))
    with LocalPool(landlocked, workers=1) as pool:
        playing = pool.run(series, lambda _: bundle)
        _, first = next(playing)
        [worker] = set(workers_of(os.getpid())) - others
        os.kill(worker, signal.SIGSTOP)
        [(_, second)] = playing
    assert f"Series 1 is played again: its worker, process {worker}, froze" in caplog.text
    assert second.games[0].reason == "rules" and second.games[0].actions == first.games[0].actions
    eventually(lambda: not running_in(landlocked.folder))


def test_a_pool_at_rest_has_no_workers_and_plays_on(landlocked):
    bundle = Bundle.of({"bot.py": bot().encode()})
    conditions = Conditions.of(find_game("battle")({"hq": 1}), Limits(), True)
    series = Series(0, conditions, (SeatedBot(bundle.digest),) * 2, b"key", 1)
    others = set(workers_of(os.getpid()))
    with LocalPool(landlocked, workers=1) as pool:
        for _ in range(2):
            [(_, record)] = pool.run([series], lambda _: bundle)
            assert record.games[0].reason == "rules" and set(workers_of(os.getpid())) - others
            pool.rest()
            assert not set(workers_of(os.getpid())) - others


def test_workers_that_were_started_early_are_the_ones_that_play(landlocked):
    bundle = Bundle.of({"bot.py": bot().encode()})
    conditions = Conditions.of(find_game("battle")({"hq": 1}), Limits(), True)
    series = Series(0, conditions, (SeatedBot(bundle.digest),) * 2, b"key", 1)
    others, workers = set(multiprocessing.active_children()), SeriesWorkers(landlocked.folder, 1)
    workers.start_early(2)
    with LocalPool(landlocked, workers) as pool:
        [early] = set(multiprocessing.active_children()) - others
        [(_, record)] = pool.run([series], lambda _: bundle)
        assert record.games[0].reason == "rules"
        assert set(multiprocessing.active_children()) - others == {early}
    assert not early.is_alive()


def test_a_run_reads_each_learned_evaluator_once(monkeypatch):
    read = []
    monkeypatch.setattr(
        pools, "learned_model", lambda game, _: read.append(game) or b"%d" % game.options["hq"]
    )
    models, bots = pools.Models(None), (SeatedBot(),) * 2
    for hq in (1, 2, 1, 2):
        conditions = Conditions.of(find_game("battle")({"hq": hq}), Limits(), True)
        series = Series(0, conditions, bots, b"key", 1, recording=RecordingOptions(luck=True))
        assert models.for_series(series) == b"%d" % hq
    assert len(read) == 2


STOPPED_AS_A_WORKER_STARTS = """
import multiprocessing.util, os, sys, time
from arena.cli.stopping import Stopped, stoppable
from arena.runner.pools.processes import ProcessPool
from tests.runner.test_processes import Sleeper

def spawn_and_signal(path, command, descriptors, spawn=multiprocessing.util.spawnv_passfds):
    pid = spawn(path, command, descriptors)
    if "--multiprocessing-fork" in command:
        os.kill(os.getpid(), int(sys.argv[1]))
        time.sleep(0.1)
    return pid

multiprocessing.util.spawnv_passfds = spawn_and_signal
try:
    with stoppable():
        ProcessPool(Sleeper, 1).start_early(1)
except Stopped as stopped:
    sys.exit(stopped.status)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_worker_that_is_starting_when_the_command_is_stopped_ends_silently(number):
    command = [sys.executable, "-c", STOPPED_AS_A_WORKER_STARTS, str(int(number))]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (128 + number, "")
