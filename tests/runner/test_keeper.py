"""Python bots are forked from a keeper. Nothing may show it, or pass from one fork to the next."""

import os
import signal
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.runner.referee import process
from arena.runner.referee.process import BotProcess
from arena.runner.sandbox.client import LetDown, Warden
from arena.runner.sandbox.order import Quota
from tests.bots import bot, eventually, running_in
from tests.runner.conftest import Ring

START = b'{"type": "start", "seed": 1}\n'


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return Ring(tmp_path_factory.mktemp("keepers"), "bubblewrap").workshop


@pytest.fixture
def warden(workshop, monkeypatch):
    monkeypatch.setattr(process, "_PARTING", 20)  # a busy machine must not decide what is kept
    with Warden() as made:
        yield made
    assert running_in(workshop.cache) == []


def order_for(workshop, setup="", seat=0, **files):
    files = {"bot": bot(setup=setup), **files}
    program = workshop.prepare(Bundle.of({f"{name}.py": text.encode() for name, text in files.items()}))
    return program.order_to_play(seat, Quota(100))


def life(warden, order):
    """One process, from its start to its end: which sandbox it had, what it logged and the time charged."""
    started = BotProcess(warden, order)
    _, charged = started.greet(START, allowed=30, rival=None)
    sandbox = started._group.leader
    started.close(politely=True)
    return sandbox, "".join(entry.text for entry in started.output.log.entries(0)), charged


def test_a_fork_sees_what_a_new_python_does(workshop, warden):
    order = order_for(
        workshop,
        """
        import atexit, signal, traceback
        atexit.register(print, "its last words")
        print(__name__, __file__, sys.orig_argv, sys.path, sys.flags, len(traceback.extract_stack()))
        print(sorted(os.environ), os.getcwd(), os.getppid(), os.listdir("/proc/self/fd"), hash("dice"))
        print([signal.getsignal(number) for number in range(1, 32)], signal.pthread_sigmask(0, []))
        print([(s.seekable(), s.encoding, s.line_buffering) for s in (sys.stdin, sys.stdout, sys.stderr)])
        print([line for line in open("/proc/self/status") if line.startswith(("Cap", "Seccomp", "NoNew"))])
        """,
    )
    new, first, second = (life(warden, one) for one in (order._replace(preload=()), order, order))
    assert first[0] == second[0] != new[0]
    assert first[1] == second[1] == new[1] and new[1].endswith("its last words\n")


def test_a_fork_inherits_no_memory_no_random_numbers_and_no_time(workshop, warden):
    order = order_for(workshop, "print(hasattr(json, 'kept'), random.random()); json.kept = 1; burn(0.15)")
    sandboxes, logs, times = zip(*(life(warden, order) for _ in range(4)), strict=True)
    assert len(set(sandboxes)) == 1
    assert len(set(logs)) == 4 and all(log.startswith("False") for log in logs)
    assert 0.14 < times[-1] < 0.4


@pytest.mark.parametrize(
    "trace",
    [
        "open(os.environ['TMPDIR'] + '/notes', 'w').close()",
        "os.utime(os.environ['TMPDIR'], (7, 7))",
        "os.fork() or [os.closerange(0, 3), time.sleep(60)]",
    ],
)
def test_a_sandbox_with_any_trace_of_its_bot_never_serves_again(workshop, warden, trace):
    order = order_for(workshop, trace)
    life(warden, order)
    assert running_in(workshop.cache) == []


def test_a_socket_in_transit_never_reaches_the_next_fork(workshop, warden):
    """The kernel collects it sooner or later, so the sandbox may or may not serve again."""
    order = order_for(
        workshop,
        """
        import socket
        print("kept" in open("/proc/net/unix").read())
        (named := socket.socket(socket.AF_UNIX)).bind("\\0kept")
        one, other = socket.socketpair()
        socket.send_fds(one, [b"."], [named.fileno(), other.fileno()])
        """,
    )
    assert [life(warden, order)[1] for _ in range(3)] == ["False\n"] * 3


def test_a_bot_can_neither_reach_nor_stop_its_keeper(workshop, warden):
    order = order_for(
        workshop,
        """
        for number in range(1, 32):
            os.kill(1, number)  # its own sandbox's first process
        for path in ["/proc/1/mem", *(f"/proc/1/fd/{fd}" for fd in range(3))]:
            try: os.open(path, os.O_RDWR); print("open")
            except OSError: print("blocked")
        """,
    )
    first, second = life(warden, order), life(warden, order)
    assert first[:2] == second[:2] and first[1].split() == ["blocked"] * 4


def test_seats_share_no_keeper_and_few_are_kept(workshop, warden):
    orders = [order_for(workshop, f"# {number}", seat) for number in range(3) for seat in (0, 1)]
    assert len({life(warden, order)[0] for order in orders}) == 6
    assert len(running_in(workshop.cache)) == 4 * 2  # each with its bwrap


def test_a_module_of_the_bot_still_hides_pythons_own(workshop, warden):
    order = order_for(workshop, "print(random.OWN)", random="OWN = 'mine'\ndef seed(n): pass")
    assert life(warden, order)[1] == "mine\n"


def test_a_keeper_that_fails_or_is_killed_costs_its_bot_nothing(workshop, warden):
    order = order_for(workshop)
    sandbox = life(warden, order)[0]
    os.killpg(sandbox, signal.SIGKILL)
    eventually(lambda: " Z " in Path(f"/proc/{sandbox}/stat").read_text())
    assert life(warden, order)[0] != sandbox
    with pytest.raises(LetDown, match="No module named 'missing'"):
        life(warden, order._replace(preload=["missing"]))


HELPER = """
import os, sys
reader, writer = os.pipe()
os.close(writer)
if os.fork() == 0:
    os.dup2(reader, 0)  # an input that has ended, as a worker's does
    results = open(os.environ["TMPDIR"] + "/results", "w")
    results.write("42")
    sys.exit(3)
print(os.waitstatus_to_exitcode(os.wait()[1]), open(os.environ["TMPDIR"] + "/results").read())
"""
SAME_WARM_OR_COLD = {
    "a helper's status and output": (HELPER, "3 42\n"),
    "a file left open": ("kept = open(os.dup(2), 'w'); kept.write('buffered')", "buffered"),
    "a finaliser": ("class Last:\n  def __del__(self): print('gone')\nlast = Last()", "gone\n"),
    "C's buffers": ("import ctypes; ctypes.CDLL(None).puts(b'from C')", "from C\n"),
    "a module that it imports later": ("print('arena.sdk' in sys.modules); import arena.sdk", "False\n"),
    "a game that it never imported": ("import arena.sdk; print(arena.games.dinos.GAMES[0].name)", "dinos\n"),
}


@pytest.mark.parametrize(("setup", "log"), SAME_WARM_OR_COLD.values(), ids=SAME_WARM_OR_COLD)
def test_a_warm_start_changes_nothing(workshop, warden, setup, log):
    order = order_for(workshop, setup)
    assert order.preload
    assert [life(warden, one)[1] for one in (order._replace(preload=()), order)] == [log, log]


@pytest.mark.parametrize("helpers", [0, 2])
def test_memory_is_counted_alike_warm_and_cold(workshop, warden, helpers):
    setup = f"""
        held = b"x" * (80 << 20)
        for _ in range({helpers}):
            os.fork() or [time.sleep(20), os._exit(0)]
        """
    order, megabytes = order_for(workshop, setup), []
    for one in (order._replace(preload=()), order):
        started = BotProcess(warden, one)
        started.greet(START, allowed=30, rival=None)
        megabytes.append(started._group.memory(exact_above=0) / 2**20)
        started.close()
    assert 80 < megabytes[0] < 90 and megabytes[1] == pytest.approx(megabytes[0], abs=1)
