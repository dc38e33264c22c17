"""The launcher is all that the referee knows of the operating system."""

import signal
import subprocess
import sys
from contextlib import closing

import pytest

from arena.bots import Bundle
from arena.runner.backends.linux import backend
from arena.runner.launcher import InfrastructureError, Launcher, Resources
from arena.runner.referee.output import Output
from tests.bots import bots_in, eventually

# A back end with no process at all: it answers in memory, as a bot that always takes the first action.
WITH_ANOTHER_BACKEND = """
import sys
sys.modules |= dict.fromkeys(["arena.runner.backends.linux", "fcntl", "resource", "termios"])

from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import SeatedBot, Conditions, Series
from arena.runner import launcher
from arena.runner.referee.process import BotProcess
from arena.runner.referee.referee import Referee

class Process:
    hung_up = False
    def __init__(self, sink): self.sink, self.reply = sink, b""
    def send(self, data):
        if b'"legal"' in data: self.reply = b'{"index": 0}\\n'
        elif b'"protocol"' in data: self.reply = b'{"ready": true}\\n'
    def receive(self, wait_ms):
        reply, self.reply = self.reply, b""
        self.sink.add_stdout(reply)
        return bool(reply)
    def close_input(self): self.hung_up = True
    def stop(self, patience, reuse): return launcher.ExitStatus(0, memory_mb=7)
    unread_bytes = cpu_seconds = wait_until_read = pause = close = lambda *_: 0

class Backend:
    def start(self, spec, sink): return Process(sink)
    def close(self): pass

launcher._backend_class = lambda: Backend
spec = launcher.LaunchSpec("landlock", [], "", {}, [], launcher.Resources(100))
conditions = Conditions.of(find_game("battle")({"hq": 1}), Limits(), False)
series = Series(0, conditions, (SeatedBot(),) * 2, b"key", 2)
with launcher.Launcher() as one:
    record = Referee(series, lambda seat: BotProcess(one, spec)).run()
print([game.reason for game in record.games], record.memory_mb)
"""


def test_the_referee_plays_through_another_backend_without_any_unix_module():
    printed = subprocess.check_output([sys.executable, "-c", WITH_ANOTHER_BACKEND], text=True)
    assert printed == "['rules', 'rules'] (7, 7)\n"


def test_what_is_sent_to_a_program_that_has_exited_counts_as_unread(ring):
    spec = ring.build_cache.prepare(Bundle.of({"main.sh": b"exit 3"})).launch_spec(Resources(100))
    with Launcher() as launcher, closing(launcher.start(spec, Output())) as process:
        assert process.stop(patience=30).code == 3
        process.send(b"abc")
        assert (process.hung_up, process.unread_bytes()) == (True, 3)


def test_a_program_may_still_use_the_syscall_proxy_while_it_is_given_time_to_exit(ring):
    source = b"sleep 0.1; touch $TMPDIR/last && exit 3"
    spec = ring.build_cache.prepare(Bundle.of({"main.sh": source})).launch_spec(Resources(100))
    with Launcher() as launcher, closing(launcher.start(spec, Output())) as process:
        assert process.stop(patience=30).code == 3


def test_a_frozen_supervisor_is_killed_with_its_bot_and_blames_no_bot(ring):
    program = ring.build_cache.prepare(Bundle.of({"main.sh": b"sleep 300"}))
    with closing(backend.LinuxBackend()) as linux:
        with closing(linux.start(program.launch_spec(Resources(100)), Output())) as process:
            assert linux._channel.gettimeout() == backend.REPLY_SECONDS
            linux._channel.settimeout(0.2)
            linux._supervisor.send_signal(signal.SIGSTOP)
            with pytest.raises(InfrastructureError, match="froze"):
                process.stop()
        eventually(lambda: not bots_in(program.folder))
