"""Python bots are forked from a fork server. Nothing may show it, or pass from one fork to the next."""

import os
import signal
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.runner.launcher import Launcher, LaunchError, Resources
from arena.runner.referee import process
from arena.runner.referee.process import BotProcess
from tests.bots import bot, eventually, running_in
from tests.runner.conftest import Ring

START = b'{"type": "start", "seed": 1}\n'


@pytest.fixture(scope="module")
def build_cache(tmp_path_factory):
    return Ring(tmp_path_factory.mktemp("fork-servers"), "bubblewrap").build_cache


@pytest.fixture
def launcher(build_cache, monkeypatch):
    monkeypatch.setattr(process, "PARTING_SECONDS", 20)  # a busy machine must not decide what is kept
    with Launcher() as made:
        yield made
    assert running_in(build_cache.folder) == []


def spec_for(build_cache, setup="", seat=0, **files):
    files = {"bot": bot(setup=setup), **files}
    program = build_cache.prepare(Bundle.of({f"{name}.py": text.encode() for name, text in files.items()}))
    return program.launch_spec_for_seat(seat, Resources(100))


def life(launcher, spec):
    """One process, from its start to its end: which sandbox it had, what it logged and the time charged."""
    started = BotProcess(launcher, spec)
    _, charged = started.greet(START, allowed=30, rival=None)
    sandbox = started.process.group.leader
    started.close(politely=True)
    return sandbox, "".join(entry.text for entry in started.output.log.entries(0)), charged


def test_a_fork_sees_what_a_new_python_does(build_cache, launcher):
    spec = spec_for(
        build_cache,
        """
        import atexit, gc, signal, traceback
        atexit.register(print, "its last words")
        print(__name__, __file__, sys.orig_argv, sys.path, sys.flags, len(traceback.extract_stack()))
        print(gc.isenabled(), gc.get_threshold())
        print(sorted(os.environ), os.getcwd(), os.getppid(), os.listdir("/proc/self/fd"), hash("dice"))
        print([signal.getsignal(number) for number in range(1, 32)], signal.pthread_sigmask(0, []))
        print([(s.seekable(), s.encoding, s.line_buffering) for s in (sys.stdin, sys.stdout, sys.stderr)])
        print([line for line in open("/proc/self/status") if line.startswith(("Cap", "Seccomp", "NoNew"))])
        """,
    )
    new, first, second = (life(launcher, one) for one in (spec._replace(preload=()), spec, spec))
    assert first[0] == second[0] != new[0]
    assert first[1] == second[1] == new[1] and new[1].endswith("its last words\n")


def test_a_fork_inherits_no_memory_no_random_numbers_and_no_time(build_cache, launcher):
    spec = spec_for(build_cache, "print(hasattr(json, 'kept'), random.random()); json.kept = 1; burn(0.15)")
    sandboxes, logs, times = zip(*(life(launcher, spec) for _ in range(4)), strict=True)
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
def test_a_sandbox_with_any_trace_of_its_bot_never_serves_again(build_cache, launcher, trace):
    spec = spec_for(build_cache, trace)
    life(launcher, spec)
    assert running_in(build_cache.folder) == []


def test_a_socket_in_transit_never_reaches_the_next_fork(build_cache, launcher):
    """The kernel collects it sooner or later, so the sandbox may or may not serve again."""
    spec = spec_for(
        build_cache,
        """
        import socket
        print("kept" in open("/proc/net/unix").read())
        (named := socket.socket(socket.AF_UNIX)).bind("\\0kept")
        one, other = socket.socketpair()
        socket.send_fds(one, [b"."], [named.fileno(), other.fileno()])
        """,
    )
    assert [life(launcher, spec)[1] for _ in range(3)] == ["False\n"] * 3


def test_a_bot_can_neither_reach_nor_stop_its_fork_server(build_cache, launcher):
    spec = spec_for(
        build_cache,
        """
        for number in range(1, 32):
            os.kill(1, number)  # its own sandbox's first process
        for path in ["/proc/1/mem", *(f"/proc/1/fd/{fd}" for fd in range(3))]:
            try: os.open(path, os.O_RDWR); print("open")
            except OSError: print("blocked")
        """,
    )
    first, second = life(launcher, spec), life(launcher, spec)
    assert first[:2] == second[:2] and first[1].split() == ["blocked"] * 4


def test_seats_share_no_fork_server_and_few_are_kept(build_cache, launcher):
    specs = [spec_for(build_cache, f"# {number}", seat) for number in range(5) for seat in (0, 1)]
    assert len({life(launcher, spec)[0] for spec in specs}) == 10
    assert len(running_in(build_cache.folder)) == 8 * 2  # each with its bwrap


def test_a_module_of_the_bot_still_hides_pythons_own(build_cache, launcher):
    spec = spec_for(build_cache, "print(random.OWN)", random="OWN = 'mine'\ndef seed(n): pass")
    assert life(launcher, spec)[1] == "mine\n"


def test_a_fork_server_that_fails_or_is_killed_costs_its_bot_nothing(build_cache, launcher):
    spec = spec_for(build_cache)
    sandbox = life(launcher, spec)[0]
    os.killpg(sandbox, signal.SIGKILL)
    eventually(lambda: " Z " in Path(f"/proc/{sandbox}/stat").read_text())
    assert life(launcher, spec)[0] != sandbox
    with pytest.raises(LaunchError, match="No module named 'missing'"):
        life(launcher, spec._replace(preload=["missing"]))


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
def test_a_warm_start_changes_nothing(build_cache, launcher, setup, log):
    spec = spec_for(build_cache, setup)
    assert spec.preload
    assert [life(launcher, one)[1] for one in (spec._replace(preload=()), spec)] == [log, log]


@pytest.mark.parametrize("helpers", [0, 2])
def test_memory_is_counted_alike_warm_and_cold(build_cache, launcher, helpers):
    setup = f"""
        held = b"x" * (80 << 20)
        for _ in range({helpers}):
            os.fork() or [time.sleep(20), os._exit(0)]
        """
    spec, megabytes = spec_for(build_cache, setup), []
    for one in (spec._replace(preload=()), spec):
        started = BotProcess(launcher, one)
        started.greet(START, allowed=30, rival=None)
        megabytes.append(started.process.group.memory(exact_above=0) / 2**20)
        started.close()
    assert 80 < megabytes[0] < 90 and megabytes[1] == pytest.approx(megabytes[0], abs=1)
