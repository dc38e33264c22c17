"""Whether a tournament survives kills, signals, a deleted cache and full disks. Exits with 1 if not.

    python benchmarks/mishaps.py [RUNS [FIRST_SEED]]

Each run meets one to three mishaps at seeded moments, is resumed if it stopped, and must end with the
games of an unbroken run. A signal must end it within 5 s, with no traceback, and nothing may be left.

It runs in namespaces of its own, so the disks that it fills are two small ones that nobody else sees,
and the only processes that it can signal are its own.
"""

import atexit
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path

RUNS, MOST_SECONDS_TO_STOP = 200, 5
NAMESPACES = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc"]
TOURNAMENT = "tournament a b --game battle --rule hq=1 --games 12 --series-games 2 --seed 7 --no-luck"
# It needs its own folder and its scratch folder for every game, and plays differently without them.
BOT = """
while read -r line; do case $line in
    *'"game_version"'*)
        sleep 0.03; index=0
        read -r chosen < choice && echo "$chosen" > "$TMPDIR/note" && read -r index < "$TMPDIR/note"
        echo '{"ready": true}';;
    *'"legal":[{'*'},{'*'}],"events"'*) echo "{\\"index\\": $index}";;
    *'"legal"'*) echo '{"index": 0}';;
esac; done
"""


class Command:
    """`arena`, forked from this process, which saves a second of imports each time."""

    def __init__(self, words):
        from arena.cli import main

        self.began, self.status, self.signalled_at = time.monotonic(), None, None
        if (pid := os.fork()) == 0:
            os.setsid()
            for stream in (1, 2):
                os.dup2(os.open("said", os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
            tempfile.tempdir, status = None, 1
            try:
                main(words.split())
            except SystemExit as leaving:
                status = leaving.code
            except BaseException as error:
                sys.excepthook(type(error), error, error.__traceback__)
            finally:
                atexit._run_exitfuncs()
                os._exit(status)
        self.pid = pid

    def wait(self, seconds):
        """Whether it has ended by then. As the namespace's first process, we reap orphans too."""
        deadline = time.monotonic() + seconds
        while self.status is None and time.monotonic() < deadline:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == self.pid:
                self.status = os.waitstatus_to_exitcode(status)
            time.sleep(0 if pid else 0.005)
        return self.status is not None

    def signal(self, number, send):
        self.signalled_at = self.signalled_at or time.monotonic()
        send(self.pid, number)


def processes():
    """The command lines of the living, all of which descend from this one."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(folder.name) != os.getpid() and (words := (folder / "cmdline").read_bytes()):
                found[int(folder.name)] = words
    return found


def kill_one(command, rng, mark):
    """Waits for one to exist."""
    while not command.wait(0.01):
        if found := sorted(pid for pid, words in processes().items() if mark in words):
            with suppress(ProcessLookupError):
                os.kill(rng.choice(found), rng.choice([signal.SIGKILL, signal.SIGTERM]))
            return


def hail(command, rng):
    for _ in range(rng.randint(1, 5)):
        number = rng.choice([signal.SIGINT, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
        command.signal(number, rng.choice([os.kill, os.killpg]))
        if command.wait(rng.expovariate(50)):
            return


def suspend(command, rng):
    os.killpg(command.pid, signal.SIGSTOP)
    time.sleep(rng.random() / 2)
    os.killpg(command.pid, signal.SIGCONT)


def delete_cache(rng):
    parts = [Path("disk/results/cache"), *sorted(Path("disk/results/cache").glob("bot-*"))]
    shutil.rmtree(parts[0] if rng.random() < 0.6 else rng.choice(parts), ignore_errors=True)


def fill(disk):
    with suppress(OSError), open(f"{disk}/filler", "ab", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 20))


MISHAPS = {
    "arena killed": lambda command, rng: command.signal(signal.SIGKILL, rng.choice([os.kill, os.killpg])),
    "worker killed": lambda command, rng: kill_one(command, rng, b"spawn_main"),
    "supervisor killed": lambda command, rng: kill_one(command, rng, b"linux.supervisor"),
    "signals": hail,
    "suspended": suspend,
    "cache deleted": lambda command, rng: delete_cache(rng),
    "temporary disk full": lambda command, rng: fill("temporary"),
    "results disk full": lambda command, rng: fill("disk"),
}


def stored():
    """Whether the tournament has begun, and its games without their timings."""
    from arena.store import games, tournaments
    from arena.store.workspace import Workspace

    with closing(Workspace(Path("disk/results"), create=True)) as workspace, workspace.db.reading() as sql:
        return bool(tournaments.ids(sql)), [
            (series.first_game + place, game.winner, game.reason, game.actions, game.digest)
            for series in games.find_series(sql)
            for place, game in enumerate(games.games_in(sql, series))
        ]


def start_afresh():
    """Keeps the cache and the site, which are slow to make."""
    for path in [Path("said"), *Path("disk/results").glob("*"), *Path("temporary").iterdir()]:
        if path.name not in ("cache", "site"):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def leftovers():
    deadline = time.monotonic() + MOST_SECONDS_TO_STOP
    while (living := processes()) and time.monotonic() < deadline:
        time.sleep(0.02)
    for pid in living:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return [f"left running: {words[:100]}" for words in living.values()]


def run(seed, unbroken, seconds, tally):
    """What went wrong, and how long a signal took to end it."""
    rng, met = random.Random(seed), []
    machines = f"--results disk/results --workers 1 --sandbox {rng.choice(['bubblewrap', 'landlock'])}"
    start_afresh()
    command = Command(f"{TOURNAMENT} {machines}")
    for moment in sorted(rng.uniform(0.02, seconds) for _ in range(rng.randint(1, 3))):
        if not (command.signalled_at or command.wait(command.began + moment - time.monotonic())):
            met.append(rng.choice(list(MISHAPS)))
            MISHAPS[met[-1]](command, rng)
    problems = [] if command.wait(60) else ["it hung"]
    to_stop = time.monotonic() - (command.signalled_at or time.monotonic())
    problems += [f"it took {to_stop:.1f} s to stop"] if to_stop > MOST_SECONDS_TO_STOP else []
    problems += leftovers()
    for disk in ("disk", "temporary"):
        Path(disk, "filler").unlink(missing_ok=True)
    # With a supervisor and its worker both killed, nobody is left to remove a scratch folder.
    if not ("supervisor killed" in met and {"worker killed", "arena killed"} & set(met)):
        problems += [f"left on disk: {name}" for name in os.listdir("temporary")]
    if command.status != 0:
        again = Command(f"{'resume' if stored()[0] else TOURNAMENT} {machines}")
        problems += [] if again.wait(60) and again.status == 0 else ["it could not go on"]
        problems += leftovers()
    problems += [] if stored()[1] == unbroken else ["its games differ"]
    said = Path("said").read_text()
    problems += [f"it said {word}" for word in ("Traceback", "leaked") if word in said]
    tally.update([*met, "resumed" if command.status else "ended by itself"])
    if problems:
        print(f"Seed {seed}, {machines}, {met}: {problems}\n{said[-3000:]}", flush=True)
    return problems, to_stop


def main(runs=RUNS, first=0):
    import arena.cli.tournament

    for disk, size in [("disk", "16m"), ("temporary", "80m")]:
        os.mkdir(disk)
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", disk, disk], check=True)
    os.environ |= {"TMPDIR": os.path.abspath("temporary"), "ARENA_LIBRARIES": ""}
    for name in "ab":
        os.mkdir(name)
        Path(name, "main.sh").write_text(f"# {name}{BOT}")
        Path(name, "choice").write_text("1\n")
    for _ in range(2):  # the second is timed, with all that the first has left ready
        start_afresh()
        command = Command(f"{TOURNAMENT} --results disk/results --workers 1")
        assert command.wait(120) and command.status == 0, Path("said").read_text()
        seconds, unbroken = time.monotonic() - command.began, stored()[1]
        with redirect_stdout(None):  # for its imports and templates
            arena.cli.main(["publish", "--results", "disk/results"], standalone_mode=False)
    assert {game[2] for game in unbroken} == {"rules"} and any(1 in game[3] for game in unbroken)

    tally = Counter()
    results = [run(seed, unbroken, seconds, tally) for seed in range(first, first + runs)]
    failed = sum(bool(problems) for problems, _ in results)
    print(", ".join(f"{name}: {count}" for name, count in sorted(tally.items())))
    slowest = max(to_stop for _, to_stop in results)
    print(f"{runs - failed} of {runs} runs were sound. A signal took {slowest:.2f} s at most.")
    return int(failed > 0)


if __name__ == "__main__":
    if os.getpid() == 1 and "IN_OWN_NAMESPACES" in os.environ:
        sys.exit(main(*map(int, sys.argv[1:])))
    with tempfile.TemporaryDirectory() as folder:
        inside = [*NAMESPACES, "--kill-child", sys.executable, os.path.abspath(__file__), *sys.argv[1:]]
        environment = os.environ | {"IN_OWN_NAMESPACES": "1", "OPENBLAS_NUM_THREADS": "1"}
        sys.exit(subprocess.run(inside, cwd=folder, env=environment, check=False).returncode)
