"""A real scheduler and real workers, on loopback, each in a folder of its own."""

import ctypes
import importlib.util
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
from contextlib import closing, suppress
from functools import cached_property

import pytest

from arena.analysis.evaluators import model_name
from arena.bots import Bundle
from arena.errors import ArenaError
from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import Conditions, SeatedBot, Series
from arena.reports import history
from arena.runner.build import BuildError
from arena.store.workspace import Workspace
from tests import warm
from tests.bots import eventually
from tests.conftest import ROOT, lacking
from tests.stored import stored_games

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
MATCH = ["match", "--game", "battle", "random", "greedy", "--rule", "dice=3", "--games", 2]
BATTLE = Conditions.of(find_game("battle")(), Limits(move_ms=600_000), sandboxed=True)
FIRST = """
import json, sys
for line in sys.stdin:
    if (kind := json.loads(line)["type"]) != "end":
        print(json.dumps({"ready": True} if kind == "start" else {"index": 0}), flush=True)
"""
FIRST_IN_C = r"""
#include <stdio.h>
#include <string.h>
int main(void) {
    for (char line[1 << 16]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        if (strstr(line, "\"type\":\"start\"")) puts("{\"ready\": true}");
        if (strstr(line, "\"type\":\"turn\"")) puts("{\"index\": 0}");
    }
}
"""
SLEEPER = "import time; print('{\"ready\": true}', flush=True); time.sleep(600)"


class Node:
    """A `dask` command."""

    def __init__(self, folder, words, environment, cold=False, **popen):
        folder.mkdir()
        self.log = folder / "log"
        env = os.environ | {"TMPDIR": str(folder)} | environment
        start = warm.WarmCommand if not cold and warm.is_possible(env, popen) else subprocess.Popen
        with self.log.open("w") as log:
            self.process = start(
                [sys.executable, "-m", "dask", *map(str, words), *LOOPBACK],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **popen,
            )

    def said(self, pattern):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(pattern, self.log.read_text(), re.DOTALL)

    @cached_property
    def address(self):
        """Waits until it is ready."""
        pattern = r"Scheduler at: +(\S+)\n|Start worker at: +(\S+).*Registered to"
        found = eventually(lambda: self.said(pattern))
        return found[1] or found[2]

    def bots(self, script):
        import psutil

        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [child] if child.cmdline()[1:] == [f"./{script}"] else []
        return found

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    def __init__(self, folder, *flags, **environment):
        if not importlib.util.find_spec("distributed"):
            lacking("Dask distributed")
        self.folder, self.environment = folder, environment
        self.scheduler = Node(folder / "scheduler", ["scheduler", "--port", 0, *flags], environment)
        self.workers = []

    @property
    def address(self):
        return self.scheduler.address

    def add_worker(self, threads=1, preexec_fn=None, cold=False, **environment):
        popen = {"preexec_fn": preexec_fn} if preexec_fn else {}
        words = ["worker", self.address, "--no-nanny", "--nthreads", threads]
        folder = self.folder / f"worker{len(self.workers)}"
        self.workers.append(Node(folder, words, self.environment | environment, cold, **popen))
        return self.workers[-1]

    def pool(self):
        from arena.runner.pools.cluster import ClusterPool

        assert all(worker.address for worker in self.workers)
        return ClusterPool(self.address)

    def close(self):
        for node in (*self.workers, self.scheduler):
            node.kill()


@pytest.fixture
def empty(tmp_path):
    with closing(Cluster(tmp_path)) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """One worker with two threads."""
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        assert cluster.add_worker(threads=2).address
        yield cluster


def series_of(bundle, count, conditions=BATTLE):
    return (
        Series(
            number=number,
            conditions=conditions,
            bots=(SeatedBot(bundle.digest),) * 2,
            key=bytes([number]),
            games=1,
        )
        for number in range(count)
    )


def gone(processes):
    import psutil

    with suppress(psutil.NoSuchProcess):
        return all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)


def test_a_worker_dies_and_another_joins_and_the_games_are_those_of_a_local_run(arena, empty):
    first = empty.add_worker()
    words = ["tournament", "--game", "battle", "random", "greedy", "--games", 40, "--series-games", 4]
    words += ["--rule", "dice=3", "--seed", 7, "--json"]
    local = arena.json(*words, "--results", "local")
    assert first.address
    arena.env["PATH"] = ""  # the organiser needs no bwrap
    with arena.start(*words, "--results", "spread", "--cluster", empty.address, "--verbose") as organiser:
        try:
            log = ""
            while f"{first.address}: series" not in log:
                log += organiser.stderr.readline() or pytest.fail(log)
            first.kill()  # with the only copy of each bundle
            second = empty.add_worker()
            eventually(lambda: organiser.poll() is not None)
            log += organiser.stderr.read()
            assert organiser.returncode == 0, log
            spread = json.load(organiser.stdout)
        finally:
            organiser.kill()
    assert "starts again: its worker died" in log
    assert f"{second.address}: series" in log
    assert [log.count(f"{worker.address}: received bundle") for worker in (first, second)] == [2, 2]
    games = stored_games(arena.folder / "spread")
    assert [game[0] for game in games] == list(range(1, 41))
    assert games == stored_games(arena.folder / "local")
    assert spread["standings"] == local["standings"]
    assert not spread["forfeits"]
    assert not list((arena.folder / "spread").glob("cache/bot-*")), "the organiser builds nothing"


def test_a_frozen_workers_series_are_played_elsewhere_and_it_is_named(empty, monkeypatch, caplog):
    """It freezes while it holds the only copy of the bot's files, which the other worker is waiting for."""
    from arena.runner.pools import registry

    monkeypatch.setattr(registry, "SILENT_POLLS", 6)
    workers = {worker.address: worker for worker in [empty.add_worker(), empty.add_worker()]}
    bundle = Bundle.of({"first.py": FIRST.encode()})
    with caplog.at_level("INFO", "arena"), empty.pool() as pool:
        pool.prepare(bundle)
        frozen = workers[re.search(r"(\S+): received bundle", caplog.text)[1]]
        frozen.process.send_signal(signal.SIGSTOP)
        played = list(pool.run(series_of(bundle, 8), lambda _: bundle))
        assert sorted(one.number for one, _ in played) == list(range(8))
        assert all(record.games[0].reason == "rules" for _, record in played)
        assert f"Worker {frozen.address} takes no work: It has stopped answering" in caplog.text

        frozen.process.send_signal(signal.SIGCONT)
        eventually(
            lambda: (
                list(pool.run(series_of(bundle, 4), lambda _: bundle))
                and f"{frozen.address}: series" in caplog.text
            )
        )


def test_a_worker_that_dask_has_paused_is_named_and_not_waited_for(empty, monkeypatch):
    from arena.runner.pools import registry

    monkeypatch.setattr(registry, "SILENT_POLLS", 4)
    monkeypatch.setattr(registry, "NEXT_WORKER_SECONDS", 0)
    worker = empty.add_worker(DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE="0.000001")
    eventually(lambda: worker.said("Pausing worker"))
    with pytest.raises(ArenaError, match=f"Worker {worker.address}: .*paused"):
        empty.pool()


def test_a_frozen_scheduler_gets_one_line_and_no_traceback(arena, empty):
    assert empty.add_worker().address
    impatient = "import arena.cli, arena.runner.pools.scheduler as s; s.ANSWER_SECONDS = 2; arena.cli.main()"
    words = [sys.executable, "-c", impatient, *map(str, MATCH[:-1]), "100000", "--cluster", empty.address]
    with subprocess.Popen(
        words, cwd=arena.folder, env=arena.env, stderr=subprocess.PIPE, text=True
    ) as command:
        try:
            eventually(lambda: list(empty.folder.glob("worker0/*/worker-*/arena/*.zip")))
            empty.scheduler.process.send_signal(signal.SIGSTOP)
            error = command.communicate(timeout=60)[1]
        finally:
            command.kill()
    assert command.returncode == 1 and error.count("\n") == 1, error
    assert f"The scheduler at {empty.address} has not answered for 2 seconds" in error

    again = subprocess.run(words, cwd=arena.folder, env=arena.env, capture_output=True, text=True, timeout=60)
    assert again.stderr.count("\n") == 1 and f"at {empty.address} (it did not answer)" in again.stderr


def test_a_build_error_comes_back_in_the_compilers_words(arena, sound):
    if not shutil.which("gcc"):
        lacking("gcc")
    arena.write("broken.c", "int main(void) { return nonesuch; }")
    arena.env["ARENA_CLUSTER"] = sound.address
    result = arena("check", "--game", "battle", "broken.c", status=1)
    assert re.search(r"broken\.c:1.*nonesuch.*undeclared", result.stdout + result.stderr)


def test_a_tool_that_every_worker_lacks_is_not_the_bots_fault(sound):
    with sound.pool() as pool, pytest.raises(BuildError, match="not installed") as raised:
        pool.prepare(Bundle.of({"bot": b"#!/usr/bin/env nonesuch"}))
    assert raised.value.hint == "missing_tool"


def test_a_tuning_comes_out_as_on_one_machine(arena, sound):
    terms = ["--game", "battle", "--rule", "hq=1", "--rule", "dice=2", "--seed", 1]
    tune = [
        "tune",
        ROOT / "examples/tunable",
        "--param",
        "plane=0..1",
        "--games",
        8,
        "--max-games",
        4,
        *terms,
    ]
    assert arena.json(*tune, "--cluster", sound.address) == arena.json(*tune, "--workers", 1)
    workspace = Workspace(arena.folder / "results")
    assert (
        history.find_saved_game(workspace, "p1.8").record.actions
        == history.find_saved_game(workspace, "p2.8").record.actions
    )


def test_only_a_window_of_series_is_drawn_and_a_bundle_is_sent_once(sound):
    bundle, fetched, drawn = Bundle.of({"first.py": FIRST.encode()}), [], []
    source = (drawn.append(one) or one for one in series_of(bundle, 12))
    with sound.pool() as pool:
        numbers = []
        for one, record in pool.run(source, lambda digest: fetched.append(digest) or bundle):
            numbers.append(one.number)
            assert record.games[0].reason == "rules"
            assert len(drawn) - len(numbers) <= 3 * 2 + 1
    assert sorted(numbers) == list(range(12))
    assert fetched == [bundle.digest]


def test_a_worker_whose_cache_is_deleted_plays_on_and_blames_no_bot(sound):
    bundle, reasons = Bundle.of({"first.py": FIRST.encode()}), []
    with sound.pool() as pool:
        for _, record in pool.run(series_of(bundle, 8), lambda _: bundle):
            if not reasons:
                [cache] = sound.folder.glob("worker0/*/worker-*/arena")
                shutil.rmtree(cache, ignore_errors=True)
            reasons.append(record.games[0].reason)
    assert reasons == ["rules"] * 8


def test_closing_the_generator_ends_the_bots(sound):
    quick, slow = Bundle.of({"first.py": FIRST.encode()}), Bundle.of({"sleeper.py": SLEEPER.encode()})
    series = [next(series_of(slow, 1)), list(series_of(quick, 2))[1]]
    with sound.pool() as pool:
        with closing(pool.run(series, {quick.digest: quick, slow.digest: slow}.get)) as played:
            assert next(played)[0].number == 1
            bots = eventually(lambda: sound.workers[0].bots("sleeper.py"))
        eventually(lambda: gone(bots), seconds=10)
        assert len(list(pool.run(series_of(quick, 2), lambda _: quick))) == 2


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_bot_outlasts_the_organiser(arena, sound, ending, status):
    arena.write("sleeper.py", SLEEPER)
    words = ["match", "--game", "battle", "sleeper.py", "random", "--move-ms", 600_000]
    with arena.start(*words, "--cluster", sound.address) as organiser:
        try:
            bots = eventually(lambda: sound.workers[0].bots("sleeper.py"))
            organiser.send_signal(ending)
            assert organiser.wait(10) == status
            assert "Traceback" not in organiser.stderr.read()
        finally:
            organiser.kill()
    eventually(lambda: gone(bots) and not sound.workers[0].bots("sleeper.py"), seconds=10)


def test_a_worker_without_the_game_plays_none_of_it(sound):
    bundle = Bundle.of({"first.py": FIRST.encode()})
    newer = Conditions("battle", 999, BATTLE.options, BATTLE.limits, sandboxed=True)
    with sound.pool() as pool, pytest.raises(ArenaError, match=r"no worker that can play.*999 of battle"):
        next(pool.run(series_of(bundle, 4, newer), lambda _: bundle))


def hide_landlock():
    """Makes this process's kernel look like an old one: landlock_create_ruleset gives ENOSYS."""
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (0x06, 0, 0, 0x50000 | 38), (0x06, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl, no_new_privileges, set_seccomp = ctypes.CDLL(None).prctl, 38, 22
    assert prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(set_seccomp, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def test_unfit_workers_take_no_work_and_do_not_stop_the_sound(arena, empty, caplog):
    if not shutil.which("gcc"):
        lacking("gcc")
    arena.write("old/dice_arena-0.0.1.dist-info/METADATA", "Name: dice-arena\nVersion: 0.0.1\n")
    arena.write("bare/arena/__init__.py", "")
    unfit = {
        "No sandbox works here": empty.add_worker(preexec_fn=hide_landlock, PATH=""),
        "It has Dice Arena 0.0.1": empty.add_worker(cold=True, PYTHONPATH=str(arena.folder / "old")),
        "other libraries .none. than this command does .numpy": empty.add_worker(ARENA_LIBRARIES=""),
        "Install the same Dice Arena": empty.add_worker(cold=True, PYTHONPATH=str(arena.folder / "bare")),
    }
    with pytest.raises(ArenaError, match="has no worker that can play"):
        empty.pool()

    whole, without_gcc = empty.add_worker(), empty.add_worker(PATH="")
    bundle = Bundle.of({"first.c": FIRST_IN_C.encode()})
    caplog.clear()
    with caplog.at_level("INFO", "arena"), empty.pool() as pool:
        played = list(pool.run(series_of(bundle, 6), lambda _: bundle))
        with pytest.raises(BuildError, match="nonesuch"):
            pool.prepare(Bundle.of({"broken.c": b"int main(void) { return nonesuch; }"}))
    assert [record.games[0].reason for _, record in played] == ["rules"] * 6
    assert caplog.text.count(f"{whole.address}: series") == 6
    assert f"{without_gcc.address} cannot build a bot" in caplog.text
    for reason, worker in unfit.items():
        assert re.search(f"{worker.address} takes no work: .*{reason}", caplog.text)
        assert f"{worker.address}: received" not in caplog.text


def test_a_cluster_with_no_workers_or_whose_scheduler_dies_gets_one_line(arena, empty):
    assert "has no workers" in arena(*MATCH, "--cluster", empty.address, status=1).stderr
    worker, bundle = empty.add_worker(), Bundle.of({"first.py": FIRST.encode()})
    with empty.pool() as pool, pytest.raises(ArenaError, match=r"scheduler at .* is gone"):
        for _ in pool.run(series_of(bundle, 50), lambda _: bundle):
            empty.scheduler.kill()
    eventually(lambda: worker.process.poll() is not None or not worker.bots("first.py"), seconds=10)


def test_bad_flags_get_one_line(arena):
    if not importlib.util.find_spec("distributed"):
        lacking("Dask distributed")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        error = arena(*MATCH, "--cluster", address, status=1).stderr
        assert error.startswith(f"Error: No Dask scheduler accepts us at {address}")
        assert error.count("\n") == 1
        assert "Drop one" in arena(*MATCH, "--cluster", address, "--workers", 2, status=2).stderr
        arena.write("hidden/distributed.py", "raise ImportError")
        arena.env["PYTHONPATH"] = "hidden"
        assert "its `cluster` extra" in arena(*MATCH, "--cluster", address, status=1, cold=True).stderr


def certify(folder, name, authority=None):
    signer = ["-CA", f"{authority}.pem", "-CAkey", f"{authority}.key"] if authority else []
    signer += ["-addext", "basicConstraints=critical,CA:FALSE"] if authority else []
    command = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
    subprocess.run([*command.split(), *signer], cwd=folder, check=True, capture_output=True)


def tls_settings(folder, name):
    """The file that docs/cluster.md shows."""
    own = {"cert": str(folder / f"{name}.pem"), "key": str(folder / f"{name}.key")}
    tls = {"ca-file": str(folder / "ca.pem"), "scheduler": own, "worker": own, "client": own}
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({"distributed": {"comm": {"require-encryption": True, "tls": tls}}}))
    return str(path)


def test_mutual_tls_admits_only_those_with_a_certificate(arena, tmp_path):
    import ssl

    if not shutil.which("openssl"):
        lacking("openssl")
    certify(tmp_path, "ca")
    certify(tmp_path, "node", authority="ca")
    certify(tmp_path, "stranger")
    settings = tls_settings(tmp_path, "node")
    with closing(Cluster(tmp_path, "--protocol", "tls", DASK_CONFIG=settings)) as cluster:
        worker = cluster.add_worker()
        assert "No Dask scheduler" in arena(*MATCH, "--cluster", cluster.address, status=1).stderr
        arena.env["DASK_CONFIG"] = tls_settings(tmp_path, "stranger")
        assert "No Dask scheduler" in arena(*MATCH, "--cluster", cluster.address, status=1).stderr

        # Dask will not even dial without a certificate, so see that the scheduler refuses as well.
        context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
        context.check_hostname, context.verify_flags = False, ssl.VERIFY_DEFAULT
        port = int(cluster.address.rpartition(":")[2])
        connection = socket.create_connection(("127.0.0.1", port), 10)
        with context.wrap_socket(connection) as line, suppress(ssl.SSLError, ConnectionError):
            assert line.recv(1) == b""
        eventually(lambda: cluster.scheduler.said("PEER_DID_NOT_RETURN_A_CERTIFICATE"), seconds=10)

        arena.env["DASK_CONFIG"] = settings
        assert worker.address.startswith("tls://")
        assert f"{worker.address}: series 1" in arena(*MATCH, "--cluster", cluster.address, "-v").stderr


def test_a_learned_evaluator_reaches_the_workers(arena, sound):
    game = find_game("battle")({"hq": 2})
    model = arena.folder / "results/learned" / model_name(game)
    model.parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/released/0.3.0/pig-evaluator.npz", model)  # Any model will do.
    words = "match", "random", "random", "--game", "battle", "--rule", "hq=2", "--games", 2, "--seed", 1
    here, there = (arena.json(*words, *more)["games"] for more in ([], ["--cluster", sound.address]))
    assert [one["luck"] for one in there] == pytest.approx([one["luck"] for one in here])
