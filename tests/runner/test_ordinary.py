"""What programs do on their authors' machines, and must be able to do in the sandbox."""

import shutil
import subprocess

import pytest

from arena.bots import Bundle
from arena.records.protocol import Fault
from arena.runner.launcher import Launcher, Resources
from arena.runner.referee.process import BotProcess
from tests.bots import bot
from tests.conftest import lacking
from tests.runner import altered_supervisor
from tests.runner.conftest import finished, printed

MODES = """
set -e
printf '#!/bin/sh\\necho ran\\n' > script
chmod 750 script && ./script
touch -d @1000000000 script
install -D -m 711 script deep/installed
cp -p script copy
ln -s script link && cp -a link link-copy
mkdir unpacked && tar cf - script | tar xpf - -C unpacked
python -c 'import shutil; shutil.copy2("script", "second")'
stat -c '%a %Y' copy unpacked/script second
stat -c %a deep/installed
"""
MODES_PRINTS = ["ran", *["750 1000000000"] * 3, "711"]


def test_modes_and_times_can_be_set_in_a_build_and_in_the_scratch_folder(ring):
    files = {
        "modes.sh": MODES,
        "build.sh": "bash modes.sh > built.txt",
        "main.sh": 'cat built.txt; here=$PWD; cd "$TMPDIR"; bash "$here/modes.sh"',
        "bot.toml": 'build = "bash build.sh"\nrun = "bash main.sh"',
    }
    assert printed(ring.build_cache, files) == MODES_PRINTS * 2


def test_multiprocessing_works_and_the_user_has_a_name(ring):
    source = """
import getpass, multiprocessing
from multiprocessing.shared_memory import SharedMemory
if __name__ == "__main__":
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(abs, [-1, -2]))
    made = SharedMemory("table", create=True, size=1)
    made.buf[0] = 7
    again = SharedMemory("table")
    print(again.buf[0], multiprocessing.Value("i", 3).value, getpass.getuser())
    again.unlink()
"""
    assert printed(ring.build_cache, {"main.py": source}) == ["[1, 2]", "[1, 2]", "7 3 bot"]


@pytest.mark.parametrize(
    "use", ["Manager().dict()['a'] = 1", "get_context('forkserver').Pool(1).map(abs, [1])"]
)
def test_what_needs_a_socket_works_or_the_report_says_why_not(ring, use):
    main = f"import multiprocessing\nif __name__ == '__main__':\n multiprocessing.{use}; import loop"
    game = ring.game({"main.py": main.encode(), "loop.py": bot().encode()})
    if ring.build_cache.sandbox == "bubblewrap":
        assert game.reason == "rules", game.detail
    else:
        assert "Landlock sandbox allows no Unix socket" in game.detail


def test_with_no_syscall_proxy_the_report_names_the_semaphores(landlocked, supervisor_with):
    supervisor_with(altered_supervisor.no_syscall_proxy)
    program = landlocked.prepare(Bundle.of({"main.py": b"import multiprocessing; multiprocessing.Lock()"}))
    with Launcher() as launcher, pytest.raises(Fault, match="has no /dev/shm"):
        BotProcess(launcher, program.launch_spec(Resources(100))).greet(b"\n", allowed=30, rival=None)


def test_the_stack_is_as_deep_as_the_memory_limit_allows(ring):
    source = """
#include <stdio.h>
int dive(int n) { volatile char pad[1024]; pad[0] = 1; return n ? dive(n - 1) + pad[0] : 0; }
int main() { printf("%d\\n", dive(60000)); }
"""
    assert printed(ring.build_cache, {"main.c": source}, memory_mb=100) == ["60000"]
    assert printed(ring.build_cache, {"main.sh": "ulimit -Hs"}) == [subprocess.getoutput("ulimit -Hs")]


def test_java_has_temporary_files_and_a_deep_stack_however_it_is_started(ring):
    if not shutil.which("javac"):
        lacking("a JDK")
    source = """
public class Main {
    static int dive(int n) { return n == 0 ? 0 : dive(n - 1) + 1; }
    public static void main(String[] args) throws Exception {
        System.out.println(java.io.File.createTempFile("table", null).exists() + " " + dive(200000));
    }
}
"""
    manifest = 'language = "java"\nbuild = "javac Main.java"\nrun = "java -cp . Main"'
    assert printed(ring.build_cache, {"Main.java": source, "bot.toml": manifest}) == ["true 200000"]


def test_a_bwrap_that_drops_tmpdir_and_sizes_no_tmpfs_will_do(ring, tmp_path, monkeypatch):
    """As when it is setuid."""
    (tmp_path / "bwrap").write_text(f'#!/bin/sh\nunset TMPDIR\nexec {shutil.which("bwrap")} "$@"\n')
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    status, output = finished(ring.build_cache, {"main.sh": 'touch "$TMPDIR/a"; ls "$TMPDIR"'})
    assert output == "a\n" and "disk" not in status.kernel_limits


def test_sqlite_works_in_wal_mode_in_the_scratch_folder(ring):
    source = """
import os, sqlite3
db = sqlite3.connect(os.environ["TMPDIR"] + "/seen.db")
db.executescript("pragma journal_mode=wal; create table seen(state); insert into seen values (7)")
print(*db.execute("select state, journal_mode from seen, pragma_journal_mode").fetchone())
"""
    assert printed(ring.build_cache, {"main.py": source}) == ["7 wal"]
