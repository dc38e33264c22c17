"""What a bot can reach. Every attempt aims at a decoy that the test made."""

import os
import sys
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.play import doctor
from arena.runner.backends.linux import seccomp
from arena.runner.build import BuildCache, BuildError, python
from arena.runner.build.program import run_once
from arena.runner.launcher import InfrastructureError, Resources
from tests.bots import bot
from tests.conftest import ROOT


def attempts(*tries):
    lines = [f"try: {code}; print('open')\nexcept OSError: print('blocked')" for code in tries]
    return bot(setup="import socket\n" + "\n".join(lines))


def test_every_probe_of_the_doctor_is_blocked(ring):
    findings = doctor.probe(ring.build_cache)
    unblocked = {finding.probe for finding in findings if not finding.holds}
    assert unblocked == ({"stat"} if ring.build_cache.sandbox == "landlock" else set())


def test_every_probe_finds_its_hole_with_no_sandbox(arena):
    report = arena.json("doctor", "--quick", "--sandbox", "none", status=1)
    assert report["holds"] == dict.fromkeys(doctor.ISOLATION | doctor.LIMITS, False)


def test_a_bot_reads_its_own_files_and_not_its_neighbours(ring):
    other = ring.build_cache.prepare(Bundle.of({"bot.py": b"# a decoy"}))
    (decoy := ring.build_cache.folder.parent / "arena.db").write_text("a decoy")
    source = attempts(
        "open('weights.txt').read()",
        f"open({other.folder + '/bot.py'!r})",
        f"open({str(decoy)!r})",
        f"open({str(ROOT / 'arena' / 'sdk.py')!r})",
        f"os.symlink({str(decoy)!r}, link := os.environ['TMPDIR'] + '/link'); open(link)",
        f"os.link({str(decoy)!r}, os.environ['TMPDIR'] + '/hard')",
        f"os.truncate({str(decoy)!r}, 0)",
        f"os.utime({str(decoy)!r}, (0, 0))",
        "os.open('weights.txt', os.O_RDONLY | os.O_TRUNC)",
        "open('notes.txt', 'w')",
        "open(os.environ['TMPDIR'] + '-beside', 'w')",
        "open('/proc/self/oom_score_adj', 'w')",
        "socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)",
    )
    assert ring.log({"bot.py": source.encode(), "weights.txt": b"1"}).split() == ["open"] + ["blocked"] * 12


def test_a_bot_gets_no_privilege_no_descriptor_and_none_of_our_environment(ring):
    source = bot(
        setup="""
        print([line.split()[1] for line in open("/proc/self/status") if line[:6] in ("CapEff", "CapPrm")])
        def is_open(fd):
            try: return bool(os.fstat(fd))
            except OSError: return False
        print(list(filter(is_open, range(200))), "PYTEST_VERSION" in os.environ, end=" ")
        print(len(os.sched_getaffinity(0)), os.getsid(0) == os.getpgrp())
        """
    )
    assert "PYTEST_VERSION" in os.environ
    logs = ring.game(
        source, rival=source
    ).logs  # the second starts while the supervisor holds things of the first
    said = ["".join(entry.text for entry in logs if entry.seat == seat) for seat in (0, 1)]
    assert said == [f"{['0' * 16] * 2}\n[0, 1, 2] False 1 True\n"] * 2


def test_an_arena_that_is_installed_where_bots_can_read_hides_its_house_bots(ring):
    program = ring.build_cache.prepare(Bundle.of({"main.sh": b"true"}))
    readable = [*program.readable, str(ROOT)]
    files = ["pyproject.toml", "bots/battle/expert.py", "arena/games/dinos/evaluator/weights.npz"]
    script = "; ".join(f"head -c1 {ROOT / file} >/dev/null 2>&1; echo $?" for file in files)
    exposed = program._replace(
        command=["sh", "-c", script], readable=readable, hidden=python.hidden(readable)
    )
    assert run_once(exposed.launch_spec(Resources(100)), 30).output.split() == ["0", "1", "1"]


def test_honest_python_works(ring):
    source = bot(
        setup="""
        import asyncio, sqlite3, subprocess, tempfile, numpy, arena.sdk
        asyncio.run(asyncio.sleep(0))
        sqlite3.connect(tempfile.mkdtemp() + "/memory.db").execute("create table t (x)")
        print(subprocess.check_output([sys.executable, "-c", "print(6)"], text=True), numpy.arange(4).sum())
        """
    )
    assert ring.log(source).split() == ["6", "6"]


def test_a_build_is_confined_too(ring, tmp_path):
    (decoy := tmp_path / "secret").write_text("a decoy")
    decoy.chmod(0o600)
    with pytest.raises(BuildError) as refusal:
        ring.build_cache.prepare(Bundle.of({"bot.toml": f'build = "cat {decoy}"\nrun = "true"'.encode()}))
    assert "a decoy" not in str(refusal.value)
    ring.build_cache.prepare(Bundle.of({"bot.toml": f'build = "ln -s {decoy} link"\nrun = "true"'.encode()}))
    assert decoy.stat().st_mode & 0o777 == 0o600


def test_on_an_older_kernel_the_filter_alone_keeps_signals_in():
    reader, writer = os.pipe()
    if (decoy := os.fork()) == 0:
        os.close(writer)
        os.read(reader, 1)
        os._exit(0)
    if (child := os.fork()) == 0:
        from arena.runner.backends.linux import system

        status = 1
        try:
            system.drop_privileges()
            system.load_filter(seccomp.main_filter(proxied=False, lone_pid=os.getpid()))
            os.kill(os.getpid(), 0)
            status = 2
            os.kill(decoy, 0)
        except PermissionError:
            status = 0 if status == 2 else status
        finally:
            os._exit(status)
    status = os.waitpid(child, 0)[1]
    os.close(reader)
    os.close(writer)
    os.waitpid(decoy, 0)
    assert status == 0


def test_results_that_bots_could_read_are_refused(tmp_path):
    exposed = Path(sys.base_prefix, "lib", "results")
    with pytest.raises(InfrastructureError, match="which bots can read"):
        BuildCache(tmp_path, "auto", private=(exposed,))


def test_auto_falls_back_to_landlock_and_never_to_nothing(arena, monkeypatch):
    arena.write(
        "bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1\n"
    ).chmod(0o755)
    arena.env["PATH"] = f"{arena.folder / 'bin'}:{arena.env['PATH']}"
    assert (
        "in the landlock sandbox"
        in arena("tournament", "--game", "battle", "--games", 2, "random", "greedy").stderr
    )
    refusal = arena("tournament", "--game", "battle", "--sandbox", "bubblewrap", status=1).stderr
    assert "No permissions to create a namespace" in refusal and "--sandbox none" in refusal

    monkeypatch.setattr(BuildCache, "obstacle", lambda self, sandbox: "refused")
    with pytest.raises(
        InfrastructureError, match=r"No sandbox works here \(bubblewrap: refused; landlock: refused\)"
    ):
        BuildCache(arena.folder / "results/cache")
