"""Calls that are spread over the cores behave as if they were made in order."""

import time
from contextlib import closing, nullcontext

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.reports import parallel
from arena.reports.training import write_stored
from arena.runner import launcher
from arena.store import tournaments
from arena.store.workspace import Workspace
from tests.generated import Generator


@pytest.fixture
def workspace(tmp_path):
    with closing(Workspace(tmp_path / "results")) as workspace:
        yield workspace


def no_progress(total):
    return nullcontext(lambda games: None)


def use_workers(monkeypatch):
    monkeypatch.setattr(parallel, "ALONE_SECONDS", 0)
    monkeypatch.setattr(launcher, "available_cores", lambda: 2)


def echo(number):
    time.sleep(0.2 if number == 2 else 0)  # so that later calls may finish first
    if number >= 20:
        raise ArenaError(f"call {number} failed")
    return number


def test_results_come_in_order_and_stop_at_the_first_error(monkeypatch):
    use_workers(monkeypatch)
    results = []
    with pytest.raises(ArenaError, match="call 20 failed"), parallel.ParallelCalls(results.append) as calls:
        for number in [*range(23), 0, 1]:
            calls.add(echo, number)
    assert results == list(range(20))


def test_training_data_is_the_same_from_any_number_of_cores(workspace, tmp_path, monkeypatch):
    generator = Generator(workspace, options={"hq": 1, "dice": 2})
    generator.tournament(generator.bots(3), games=6)
    with workspace.db.reading() as sql:
        tournament = tournaments.get(sql, 1)
    alone, shared = tmp_path / "alone.npz", tmp_path / "shared.npz"
    write_stored(workspace, alone, tournament, False, no_progress)
    use_workers(monkeypatch)
    write_stored(workspace, shared, tournament, False, no_progress)
    assert shared.read_bytes() == alone.read_bytes()
    assert len(set(np.load(shared)["game"])) > 6
