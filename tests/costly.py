"""Small files that would cost much to read with no limits, each with words from its refusal."""

import base64
import io
import json
import zipfile

from arena.games import find_game
from arena.games.table import Table
from arena.records.encoding import commitment, thaw, thaw_plan
from arena.records.format1 import Plan
from arena.records.record import game_digest
from tests.conftest import ROOT

RELEASED = ROOT / "tests/released/0.1.0"
_DEEP = "over 32 deep"
TOML = {
    "dotted key": ("a" + ".a" * 20_000 + " = 1", _DEEP),
    "quoted dotted key": ("x = 1\r  'a'" + ' . "\\"."' * 7000 + " = 1", _DEEP),
    "dotted heading": ("[[ a" + ".a" * 9000 + "]]\n" + "".join(f"k{n}.b=1\n" for n in range(3000)), _DEEP),
    "dotted key in a table": ("args = {b = 1, a" + ".a" * 20_000 + " = 1}", _DEEP),
    "deep list": ("args = " + "[" * 5000 + "]" * 5000, _DEEP),
    "fairly deep table": ("rules = " + "{a = " * 200 + "1" + "}" * 200, _DEEP),
    "deep by many keys": ("rules = " + ("{a" + ".a" * 20 + " = ") * 100 + "1" + "}" * 100, _DEEP),
    "hex number": ("args = [0x" + "f" * 20_000 + "]", "over 100 digits"),
    "decimal number": ("seed = " + "9" * 20_000, "over 100 digits"),
    "many tables": ("".join(f"[t{n}{'.a' * 30}]\n" for n in range(9000)), "over the limit of"),
}
ROSTERS = {
    "many lines": ("name\n" + "a\n" * 500_000, "limit of 20,000 lines"),
    "wide heading": ("name" + ",x" * 200_000 + "\n" + "a\n" * 9000, "20,000 characters"),
    "wide and long": ("name" + ",x" * 9000 + "".join(f"\nn{n}" for n in range(19_000)) + "\n=", "line 19002"),
    "accents": ('name\n"a' + ("\u0301" * 9000 + "\u0316" * 9000 + "\n") * 7 + '"', "cannot be a name"),
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def whole_game():
    saved = json.loads((RELEASED / "game.json").read_text())
    rules = find_game(saved["conditions"]["game"])(saved["conditions"]["options"])
    table, actions = Table(rules, base64.b64decode(saved["key"])), []
    while table.state["to_move"] is not None:
        table.act(table.game.legal(table.state)[0])
        actions.append(0)
    digest = game_digest(actions, table.state)
    return saved | {
        "record": {"winner": table.game.winner(table.state), "actions": actions, "digest": digest}
    }


def game(record=lambda record: {}, **changes):
    saved = whole_game() | changes
    return json.dumps(saved | {"record": saved["record"] | record(saved["record"])}, separators=",:")


GAMES = {
    "winner 7": (lambda: game(lambda _: {"winner": 7}), "winner"),
    "another winner": (lambda: game(lambda record: {"winner": 1 - record["winner"]}), "another winner"),
    "cut short": (lambda: game(lambda record: {"actions": record["actions"][:-1]}), "the recorded end"),
    "cut short as a file": (lambda: game()[:-40], "is not a saved game"),
    "played on": (lambda: game(lambda record: {"actions": record["actions"] + [0] * 10**6}), "not legal"),
    "many numbers": (lambda: game(lambda _: {"actions": [0] * 5 * 10**6}), "limit of 4,000,000 values"),
    "many lists": (lambda: game(lambda _: {"logs": [[0, 0, ""]] * 300_000}), "limit of 200,000 lists"),
    "many logs": (lambda: game(lambda _: {"logs": [[0, 0, ""]] * 100_000}), "more logs or remarks"),
    "long name": (lambda: game(names=["a" * 10**6, "b"]), "over 200 characters"),
    "padded": (lambda: game() + " " * (16 << 20), "limit of 16 MiB"),
}


def released_archive():
    with zipfile.ZipFile(RELEASED / "tournament.zip") as archive:
        return json.loads(archive.read("tournament.json")), archive.read("series.jsonl").decode()


def archive(series=lambda lines: lines, method=zipfile.ZIP_DEFLATED, head=None, **plan):
    """With a commitment that fits, as anyone could make."""
    released, lines = released_archive()
    head = released | {"plan": released["plan"] | plan} | (head or {})
    head["commitment"] = commitment(thaw_plan(thaw(head["plan"], Plan)), bytes.fromhex(head["secret"]))
    return zipped({"tournament.json": json.dumps(head), "series.jsonl": series(lines)}, method)


def field(size):
    return [{"name": f"bot{number}", "version": 1, "digest": "0"} for number in range(size)]


def series_of(games):
    return lambda _: f'{{"number":0,"games":[{games}]}}'


ARCHIVES = {
    "20,000 entrants": (lambda: archive(entrants=field(20_000)), "limit of 1,000 entrants"),
    "blank lines": (lambda: archive(lambda lines: lines + "\n" * (20 << 20)), "blank lines"),
    "endless line": (lambda: archive(lambda lines: " " * (17 << 20) + lines), "limit of 16 MiB"),
    "huge series": (lambda: archive(series_of('{"winner":0},' * 10**6 + "{}")), "limit of 70,000 lists"),
    "huge game": (lambda: archive(series_of('{"actions":[' + "0," * 5 * 10**6 + "0]}")), "4,000,000 values"),
    "huge series planned": (lambda: archive(games=10**9, series_games=10**9), "from 1 to 10,000 games"),
    "huge number": (lambda: archive(games=10**19), "no tournament has"),
    "huge standings": (lambda: archive(head={"standings": [{}] * 10**6}), "limit of 100,000 lists"),
    "a stranger's history": (lambda: archive(history=[[0, 99, 1, 1, 1]]), "no tournament has"),
    "packed by bzip2": (lambda: archive(method=zipfile.ZIP_BZIP2), "another method than deflate"),
}
