"""What the answer to a small, costly file takes: none may need 3 s or 200 MB.

    python benchmarks/costly_inputs.py [PATTERN]

Each file of tests/costly.py goes to the real command that reads it, as do some just within the limits.
Then the bots among them go to a real `arena serve`, all at once, while its health is asked for without pause.
PATTERN, as in a shell, picks among the first.
Times are CPU times, start-up included, and memory is the peak of the largest process.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

MOST_SECONDS, MOST_MB = 3, 200
COMMANDS = {
    "bot": "check {} --game battle",
    "contest": "serve --port 0 --config {}",
    "roster": "roster {}",
    "game": "replay {}",
    "archive": "verify {}",
}


def write_inputs(top):
    from tests import costly

    def bot(files, method=zipfile.ZIP_DEFLATED):
        return costly.zipped({"main.py": ""} | files, method)

    def made(cases):
        return {name: content() if callable(content) else content for name, (content, _) in cases.items()}

    toml = made(costly.TOML) | {"tables, within limits": "".join(f"[t{n}{'.a' * 29}]\n" for n in range(1950))}
    nearly_too_many = {"actions": [0] * 3_990_000, "winner": 0}
    kinds = {
        "bot": {name: bot({"bot.toml": text}) for name, text in toml.items()}
        | {
            "40,000 members": bot({f"d{number}/f": "" for number in range(40_000)}),
            "deep folders": costly.zipped({"d/" * 30_000 + "main.py": ""}),
            "zeros": bot({"table": bytes(210 << 20)}),
            "accents": bot({"bot.toml": "name = 'a" + "\u0301" * 16_000 + "\u0316" * 16_000 + "'"}),
        },
        "contest": toml,
        "roster": made(costly.ROSTERS),
        "game": made(costly.GAMES) | {"numbers, within limits": costly.game(lambda _: nearly_too_many)},
        "archive": made(costly.ARCHIVES)
        | {
            f"1,000 entrants, {name}": costly.archive(entrants=costly.field(1000), format=name, rounds=None)
            for name in ("round-robin", "swiss", "knockout", "ladder")
        }
        | {
            "numbers, within limits": costly.archive(costly.series_of(json.dumps(nearly_too_many))),
            "history, within limits": costly.archive(format="ladder", history=[[0, 1, 1, 1, 1]] * 99_000),
        },
    }
    for kind, files in kinds.items():
        (top / kind).mkdir()
        for name, content in files.items():
            file = top / kind / (f"{name}.zip" if kind == "bot" else name)
            file.write_bytes(content.encode() if isinstance(content, str) else content)


def by_command(top, pattern):
    for kind, words in COMMANDS.items():
        for file in sorted((top / kind).glob(pattern)):
            command = [sys.executable, "-m", "arena", *(word.format(file) for word in words.split())]
            process = subprocess.Popen(command, cwd=top, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            said = process.stderr.read()
            _, _, usage = os.wait4(process.pid, 0)
            if not said.startswith(b"Error: "):
                sys.exit(f"{kind}: {file.name} was not refused in plain words:\n{said.decode()[-2000:]}")
            yield f"{kind}: {file.name}", usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def by_server(top):
    from tests.bots import descendants, eventually
    from tests.conftest import Arena
    from tests.served import ServedContest

    files, waits, peak_kb = sorted((top / "bot").iterdir()), [], 0
    with closing(ServedContest(Arena(top))) as contest:
        pid, tokens = contest.process.pid, [contest.token(f"sender {n}") for n in range(len(files))]
        eventually(lambda: "at rest" in contest.log.read_text() and len(descendants(pid)) < 2, seconds=600)
        contest.http.timeout = None  # the last upload waits for all the others
        before = cpu_seconds(pid)
        with ThreadPoolExecutor(len(files)) as threads:
            sent = [
                threads.submit(contest.upload, token, file.name, file.read_bytes())
                for token, file in zip(tokens, files, strict=True)
            ]
            while not all(one.done() for one in sent):
                waits.append(contest.http.get("/healthz").raise_for_status().elapsed.total_seconds())
                peak_kb = max(peak_kb, *map(peak_of, [pid, *descendants(pid)]))
                time.sleep(0.05)
        if wrong := [one.result().text for one in sent if one.result().status_code not in (413, 422)]:
            sys.exit(f"Not refused: {wrong}")
        print(f"Meanwhile /healthz answered {len(waits)} times, in {max(waits):.2f} s at worst.")
        yield f"the mean of {len(files)} uploads", (cpu_seconds(pid) - before) / len(files), peak_kb / 1024


def cpu_seconds(pid):
    """With that of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def peak_of(pid):
    try:
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    except (OSError, IndexError):  # it has ended
        return 0


def main():
    too_costly, [pattern] = [], sys.argv[1:] or ["*"]
    with tempfile.TemporaryDirectory() as scratch:
        # In another process, as a command's peak memory would count that of the one that started it.
        writer = multiprocessing.get_context("spawn").Process(target=write_inputs, args=(Path(scratch),))
        writer.start()
        writer.join()
        for name, seconds, megabytes in chain(by_command(Path(scratch), pattern), by_server(Path(scratch))):
            print(f"{name:<44}{seconds:5.2f} s {megabytes:5.0f} MB", flush=True)
            too_costly += [name] * (seconds > MOST_SECONDS or megabytes > MOST_MB)
    if too_costly:
        sys.exit(f"Too costly: {'; '.join(too_costly)}.")


if __name__ == "__main__":
    main()
