"""Times every command that people wait for, on a usual input and on one ten times as large.

    python benchmarks/commands.py [--game GAME] [--sandbox none] [--scale N]

The commands run in order in one new results folder, so the later ones read what the earlier ones stored.
The bots are the starter and a copy of it, which think very little, so the time is the arena's own.
"""

import argparse
import shlex
import shutil
import tempfile
from pathlib import Path

from timing import CHECKOUT, CORES, Arena, Took, hardware

# Each {games}, {few} and {states} grows with the scale. {plays} stands for the game and the sandbox.
COMMANDS = """
new mybot --game {game}
check mybot {plays}
submit mybot {plays}
match mybot random {plays} --games {games}
match mybot random {plays} --games {few} --fresh
match mybot random {plays} --games {games} --training match.npz
history mybot --game {game} --practice --limit {games}
review mybot {plays} --against random --games {few}
compare mybot random {plays} --margin 0.001 --max-games {batches}
tournament mybot other.py random {plays} --games {games}
leaderboard --game {game}
history mybot --game {game} --limit {games}
replay 1 --html game.html
review 1
publish
verify
export --games games.csv
export --archive archive.zip
export --training stored.npz
export --vectors vectors.jsonl --game {game} --states {states}
backup backup.db
"""


def time_commands(game: str, sandbox: str, scale: int) -> list[Took]:
    arena, seconds = Arena(CHECKOUT), []
    sizes = {"games": 200 * scale, "few": 20 * scale, "batches": 248 * scale, "states": 10_000 * scale}
    commands = COMMANDS.format(game=game, plays=f"--game {game} --sandbox {sandbox}", **sizes)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(CHECKOUT / "benchmarks/bots/plain.py", Path(folder, "other.py"))
        for command in commands.strip().splitlines():
            seconds.append(arena.run(Path(folder), *shlex.split(command), cores=len(CORES))[1])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--game", default="battle")
    parser.add_argument("--sandbox", default="auto")
    parser.add_argument("--scale", type=int, action="append", help="repeatable; default: 1 and 10")
    options = parser.parse_args()
    print(hardware(), "Seconds on the clock, and of CPU.\n", flush=True)
    columns = [time_commands(options.game, options.sandbox, scale) for scale in options.scale or (1, 10)]
    for command, *times in zip(COMMANDS.strip().splitlines(), *columns, strict=True):
        print(f"{command:70}" + "".join(f"{took.wall:9.1f}{took.cpu:7.1f}" for took in times))


if __name__ == "__main__":
    main()
