"""A bot pays for its own time, and for nobody else's."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from arena.bots import Bundle
from arena.runner.launcher import Launcher, Resources
from arena.runner.referee import clock
from arena.runner.referee.process import BotProcess
from tests.bots import bot, descendants, eventually, running_in

SHORT = ["--game", "battle", "--rule", "max_skirmishes=1", "--workers", 1, "--bank-ms", 0, "--json"]


@contextmanager
def busy_loops(count, core):
    loop = "import time\nuntil = time.monotonic() + 120\nwhile time.monotonic() < until: pass"
    # Each in its own session, or the kernel would give them one share of the core between them.
    loops = [subprocess.Popen([sys.executable, "-c", loop], start_new_session=True) for _ in range(count)]
    try:
        for process in loops:
            os.sched_setaffinity(process.pid, {core})
        yield
    finally:
        for process in loops:
            process.kill()
            process.wait()


@contextmanager
def children_confined_to(core):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize(
    "code", ["time.sleep(30)", "burn(30)", "os.read(os.pipe()[0], 1)", "os.kill(os.getpid(), 19)"]
)
def test_a_bot_that_never_answers_times_out_with_evidence(ring, code):
    game = ring.game(bot(code), move_ms=50, bank_ms=100)
    assert (game.winner, game.reason) == (1, "timeout")
    assert game.timing.wall_ms - game.timing.waited_ms >= 145
    assert (game.timing.cpu_ms > 100) == ("burn" in code)
    assert f"{game.timing.cpu_ms} ms of CPU" in game.detail


@pytest.mark.parametrize(("share_waiting_for_a_core", "runs_out"), [(0.95, False), (0, True)])
def test_a_long_wait_is_a_timeout_only_if_it_was_not_for_a_core(
    monkeypatch, share_waiting_for_a_core, runs_out
):
    now = 0.0
    monkeypatch.setattr(clock, "perf_counter", lambda: now)
    runnable = SimpleNamespace(
        cpu_seconds=lambda: 0.0,
        wants_to_run=lambda: True,
        core_wait_seconds=lambda: now * share_waiting_for_a_core,
    )
    timer = clock.Clock(runnable)
    timer.watch(now)
    while now < 30 and not timer.has_run_out(0.1):
        now += clock.TICK
        timer.read(silent=lambda: True)
    assert now == pytest.approx(7 if runs_out else 30, abs=0.1)


def test_a_slow_start_is_charged_to_start_ms(ring):
    source = bot(setup="burn(0.3)")
    record = ring.series(source, move_ms=50, bank_ms=0)
    assert record.games[0].reason == "rules"
    assert record.start_us[0] >= 300_000
    assert "(start_ms)" in ring.game(source, start_ms=150).detail


def test_learning_after_a_game_is_charged_to_no_move_even_if_the_referee_is_held_up(ring):
    source = bot("time.sleep(0.01)", end="burn(0.3); print('learned', flush=True)")
    spec = ring.build_cache.prepare(Bundle.of({"bot.py": source.encode()})).launch_spec(Resources(100))
    start, turn = b'{"type": "start", "seed": 1}\n', b'{"type": "turn", "legal": [1]}\n'
    with Launcher() as launcher, closing(BotProcess(launcher, spec)) as learner:
        learner.greet(start, allowed=30, rival=None)
        learner.tell(b'{"type": "end"}\n')
        while not learner.output.last_chatter:
            learner.process.receive(1000)
        learner.greet(start, allowed=30, rival=None)
        assert learner.ask(turn, allowed=30, rival=None)[1] < 0.25


def test_time_beyond_move_ms_comes_out_of_a_bank_that_each_game_refills(ring):
    source = bot('print(message["bank_ms"])\nif turns == 1: burn(0.15)')
    for game in ring.series(source, games=2, move_ms=50, bank_ms=1000).games:
        first, second = (int(entry.text) for entry in game.logs[:2])
        assert first == 1000 and 800 < second < 950
    assert ring.game(bot("burn(0.1)"), move_ms=50, bank_ms=70).moves[0] == 2


def test_work_spread_over_children_is_charged(ring):
    source = bot(
        """
        for _ in range(7):
            if os.fork() == 0:
                burn(0.08); os._exit(0)
        for _ in range(7):
            os.wait()
        """
    )
    assert ring.game(source, move_ms=300, bank_ms=0).reason == "timeout"


@pytest.mark.parametrize(
    "helper",
    [
        "threading.Thread(target=burn, args=(20,), daemon=True).start()",
        "if (child := os.fork()) == 0: burn(20); os._exit(0)",
    ],
)
def test_thinking_on_the_opponents_time_gains_nothing_and_costs_the_opponent_nothing(ring, helper):
    # Each turn, it reports all the CPU time that it has had since its first.
    source = bot(
        setup=f"import threading; sys.setswitchinterval(0.0005); child = None\n{helper}",
        turn="""
        used = time.process_time() + (time.clock_gettime(~child << 3 | 2) if child else 0)
        first = used if turns == 1 else first
        print(used - first)
        """,
    )
    # If the referee stalls, the bot's background work goes on and is charged to a single move. So the limit
    # for a move is generous, and the opponent, which computes for 0.1 s a move, is judged by its mean.
    game = ring.game(source, rival=bot("burn(0.1)"), rules={"max_skirmishes": 2}, move_ms=2000, bank_ms=0)
    assert game.reason == "rules", game.detail
    assert 0.1 <= game.time_us[1] / 1e6 / game.moves[1] < 0.13
    uncharged = float(game.logs[-1].text) - game.time_us[0] / 1e6
    assert uncharged < 0.15 * game.time_us[1] / 1e6


@pytest.mark.parametrize("thinking", ["burn(0.01)", "time.sleep(0.01)"])
def test_no_honest_bot_times_out_beside_four_busy_loops(arena, thinking):
    arena.write("honest.py", bot(thinking))
    arena("match", "honest.py", "random", *SHORT)  # builds, before the machine gets busy
    core = max(os.sched_getaffinity(0))
    with busy_loops(4, core), children_confined_to(core):
        played = arena("match", "honest.py", "random", *SHORT, "--games", 8, "--move-ms", 20)
    assert {game["detail"] for game in json.loads(played.stdout)["games"]} == {""}


@pytest.mark.parametrize("bots_too", [False, True])
def test_suspending_the_arena_costs_no_game(arena, bots_too):
    arena.write("busy.py", bot("burn(0.03)"))
    arena.write("sleepy.py", bot("time.sleep(0.03)"))
    with arena.start(
        "match", "busy.py", "sleepy.py", *SHORT, "--games", 12, start_new_session=True
    ) as process:
        for _ in range(3):
            eventually(lambda: len(running_in(arena.folder / "results/cache")) > 1)
            time.sleep(0.2)
            # As a frozen container is: everything stops, and later goes on from where it was.
            groups = {process.pid}
            if bots_too:
                groups |= {os.getpgid(pid) for pid in descendants(process.pid) if _state(pid) in "RS"}
            _signal(groups, signal.SIGSTOP)
            time.sleep(0.5)
            _signal(groups, signal.SIGCONT)
        games = json.loads(process.communicate()[0])["games"]
    assert [game["detail"] for game in games] == [""] * 12


def _state(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0]
    except OSError:
        return "gone"


def _signal(groups, number):
    for group in groups:
        try:
            os.killpg(group, number)
        except ProcessLookupError:
            continue
