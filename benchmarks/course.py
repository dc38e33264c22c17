"""A class from its download to its marks, by the commands of docs/class.md. Exits with 1 past ten minutes.

    python benchmarks/course.py [STUDENTS [GAMES]]

Each student hands in a house bot of Battle Dice with their own share of random moves, and one in twenty
a bot that crashes. The first command is then run again on the same download, with two games a pairing.
"""

import re
import shlex
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from arena.support.resources import BOTS, DOCS

MOST_SECONDS = 600


def work(number):
    if number % 20 == 19:
        return f"raise SystemExit({number})"
    source = (BOTS / "battle" / ("greedy.py", "expert.py")[number % 2]).read_text()
    careless = f"turn.rng.choice(turn.legal) if turn.rng.random() < {number / 1000} else decide(turn)"
    return source.replace("run(decide)", f"run(lambda turn: {careless})")


def main(students=100, games=100):
    guide = (DOCS / "class.md").read_text()
    scheme, commands = (re.search(rf"```{kind}\n(.*?)```", guide, re.S)[1] for kind in ("toml", "sh"))
    enter, mark, _ = (shlex.split(line)[1:] for line in commands.splitlines())
    with tempfile.TemporaryDirectory() as folder:

        def timed(title, *words):
            began = time.perf_counter()
            command = [sys.executable, "-m", "arena", *map(str, words)]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            print(f"{title}: {time.perf_counter() - began:.0f} s", flush=True)
            return time.perf_counter() - began

        Path(folder, "scheme.toml").write_text(scheme)
        Path(folder, "roster.csv").write_text("".join(f"Student {n}\n" for n in range(students)))
        with zipfile.ZipFile(Path(folder, "download.zip"), "w") as download:
            for n in range(students):
                download.writestr(f"Student {n}_{4000 + n}_assignsubmission_file/bot.py", work(n))
        seconds = timed("check, play and publish", *enter, "--games", games) + timed("marks", *mark)
        timed("the same download again", *enter, "--games", 2)
    return seconds < MOST_SECONDS


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
