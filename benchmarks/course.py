"""Measures the CPU time that a term takes, by the first two commands of docs/class.md.

    python benchmarks/course.py [STUDENTS [GAMES [ASSIGNMENTS]]]

Each student hands in a house bot of Battle Dice with their own share of random moves, and one in twenty
a bot that crashes. So the whole class looks copied, which is the similarity report's worst case. The times
count the command and every process that it waits for.
"""

import re
import resource
import shlex
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from arena.support.resources import BOTS, DOCS


def work(number, assignment):
    if number % 20 == 19:
        return f"raise SystemExit({number})"
    source = (BOTS / "battle" / ("greedy.py", "expert.py")[number % 2]).read_text()
    careless = f"turn.rng.choice(turn.legal) if turn.rng.random() < {number / 1000} else decide(turn)"
    return source.replace("run(decide)", f"run(lambda turn: {careless})  # {assignment}")


def write_downloads(folder, students, assignment):
    """Write one assignment's hand-ins and grading worksheet, as Moodle makes them."""
    rows = ["Identifier,Full name,Status,Grade,Last modified (grade)"]
    with zipfile.ZipFile(folder / "download.zip", "w") as download:
        for n in range(students):
            name, number = f"Student N{n}", 10_000 * assignment + n
            download.writestr(f"{name}_{number}_assignsubmission_file/bot.py", work(n, assignment))
            rows.append(f"Participant {number},{name},-,,-")
    (folder / "sheet.csv").write_text("\n".join(rows))


def cpu_seconds(folder, *words):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "arena", *map(str, words)], cwd=folder, capture_output=True, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(students=100, games=100, assignments=1):
    guide = (DOCS / "class.md").read_text()
    scheme, commands = (re.search(rf"```{kind}\n(.*?)```", guide, re.S)[1] for kind in ("toml", "sh"))
    enter, (_, _, *marking) = (shlex.split(line)[1:] for line in commands.splitlines())
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "scheme.toml").write_text(scheme)
        for number in range(1, assignments + 1):
            write_downloads(Path(name), students, number)
            playing = cpu_seconds(name, *enter, "--games", games, "--assignment", number)
            marks = cpu_seconds(name, "marks", f"marks-{number}", *marking, "--assignment", number)
            print(
                f"assignment {number}: check, play and publish {playing:.1f} s, marks {marks:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
