"""Times a term's assignments, by the first two commands of docs/class.md.

    python benchmarks/course.py [STUDENTS [GAMES [ASSIGNMENTS]]]

Each student hands in a house bot of Battle Dice with their own share of random moves, and one in twenty
a bot that crashes. So the whole class looks copied, which is the similarity report's worst case.
"""

import re
import shlex
import sys
import tempfile
import zipfile
from pathlib import Path

from timing import CHECKOUT, CORES, Arena

GUIDE = (CHECKOUT / "docs/class.md").read_text()
SCHEME, COMMANDS = (re.search(rf"```{kind}\n(.*?)```", GUIDE, re.S)[1] for kind in ("toml", "sh"))


def work(arena, number, assignment):
    if number % 20 == 19:
        return f"raise SystemExit({number})"
    source = (arena.source / "bots/battle" / ("greedy.py", "expert.py")[number % 2]).read_text()
    careless = f"turn.rng.choice(turn.legal) if turn.rng.random() < {number / 1000} else decide(turn)"
    return source.replace("run(decide)", f"run(lambda turn: {careless})  # {assignment}")


def write_downloads(arena, folder, students, assignment):
    """Write one assignment's hand-ins and grading worksheet, as Moodle makes them."""
    rows = ["Identifier,Full name,Status,Grade,Last modified (grade)"]
    with zipfile.ZipFile(folder / "download.zip", "w") as download:
        for n in range(students):
            name, number = f"Student N{n}", 10_000 * assignment + n
            download.writestr(f"{name}_{number}_assignsubmission_file/bot.py", work(arena, n, assignment))
            rows.append(f"Participant {number},{name},-,,-")
    (folder / "sheet.csv").write_text("\n".join(rows))


def time_assignment(arena, folder, students, games, number=1):
    """Return how long the tournament took, and then the marks."""
    enter, (_, _, *marking) = (shlex.split(line)[1:] for line in COMMANDS.splitlines())
    naming = ["--assignment", number] if number > 1 else []
    (folder / "scheme.toml").write_text(SCHEME)
    write_downloads(arena, folder, students, number)
    _, playing = arena.run(folder, *enter, "--games", games, *naming, cores=len(CORES))
    _, marks = arena.run(folder, "marks", f"marks-{number}", *marking, *naming, cores=len(CORES))
    return playing, marks


def main(students=100, games=100, assignments=1):
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1, assignments + 1):
            times = time_assignment(Arena(CHECKOUT), Path(folder), students, games, number)
            for step, took in zip(("tournament", "marks"), times, strict=True):
                print(f"assignment {number}, {step}: {took.wall:.1f} s, {took.cpu:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
