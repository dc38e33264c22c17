"""Prints the public surface of the installed arena, one fact a line. A later release may only add lines.

    python tests/surface.py > tests/released/surface-VERSION.txt

It uses nothing but that surface. What a caller must give is one fact, so that a
new demand shows as a loss.
"""

import csv
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from http.client import HTTPConnection
from pathlib import Path

import click
from click.testing import CliRunner

from arena.cli import main

MODULES = {
    "arena.conformance": ["CHECKS"],
    "arena.errors": ["ArenaError"],
    "arena.games": None,  # its __all__
    "arena.pettingzoo": None,
    "arena.sdk": None,
}
GAME = "--game battle --rule hq=1 --rule dice=2"
PLAY = f"{GAME} --seed 1 --workers 1 --sandbox none"
RUNS = [
    "games",
    "new mine --game battle",
    f"check mine {PLAY}",
    f"submit mine {PLAY}",
    f"match random silent.py --games 2 --start-ms 1 {PLAY}",
    f"compare mine random --max-games 2 {PLAY}",
    f"tournament mine random quits.py --games 2 {PLAY}",
    "resume",
    "standings",
    "leaderboard --game battle",
    "history quits --game battle",
    "bots",
    f"review mine --games 2 {PLAY}",
    "review 1",
    "replay 1",
    f"tune mine --param width=1..2 --games 4 --max-games 2 {PLAY}",
    "doctor --quick",
]
SETTINGS = {"bot.toml": "check . --game battle", "cup.toml": "tournament", "contest.toml": "serve"}
MAY_BE_NULL = re.compile(r"(winner|beats_next)$|^doctor\.\w+\.")  # by the play, or on another machine
BY_MACHINE = re.compile(r"doctor\.(hard_limits\[|libraries\.)")
PAGES = ["/", "/healthz", "/upload", "/upload.js", "/leaderboards/1.csv", "/leaderboards/1.html"]


def imports():
    for module_name, names in MODULES.items():
        module = importlib.import_module(module_name)
        for name in names or module.__all__:
            yield from member(f"{module_name}.{name}", getattr(module, name))


def member(name, value):
    yield f"import {name}"
    if not getattr(value, "__module__", None) or not value.__module__.startswith("arena"):
        return
    if inspect.isclass(value):
        yield f"class {name} has fields {getattr(value, '_fields', ())}"
        yield f"class {name} leaves abstract {sorted(getattr(value, '__abstractmethods__', ()))}"
        for attribute in {*vars(value), *inspect.get_annotations(value)}:
            if not attribute.startswith("_"):
                yield from member(f"{name}.{attribute}", getattr(value, attribute, None))
    if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
        parameters = inspect.signature(value).parameters.values()
        yield f"call {name} needs {[one.name for one in parameters if one.default is one.empty]}"
        for place, one in enumerate(parameters):
            how = "by name" if one.kind is one.KEYWORD_ONLY else f"{one.kind.description} {place}"
            yield f"call {name} takes {one.replace(annotation=one.empty)}, {how}"


def flags():
    context = click.Context(main)
    for name in main.list_commands(context):
        parameters = main.get_command(context, name).params
        needed = [one.opts[0] for one in parameters if one.required and isinstance(one, click.Option)]
        words = [one for one in parameters if isinstance(one, click.Argument)]
        yield f"command {name} needs {needed} and {sum(one.required for one in words)} words"
        yield from (f"command {name} takes word {place} ({one.nargs})" for place, one in enumerate(words))
        for one in (one for one in parameters if isinstance(one, click.Option)):
            for flag in one.opts + one.secondary_opts:
                fact = f"flag {name} {flag}"
                yield f"{fact} takes {'nothing' if one.is_flag else 'values' if one.multiple else 'a value'}"
                yield from (f"{fact} accepts {choice}" for choice in getattr(one.type, "choices", ()))
                yield from [f"{fact} reads {one.envvar}"] if one.envvar else []
                yield from [f"{fact} is {one.default} by default"] if type(one.default) in (int, str) else []


def keys(place, value):
    if BY_MACHINE.match(place):
        return
    if isinstance(value, dict):
        yield from (fact for key, inner in value.items() for fact in keys(f"{place}.{key}", inner))
    elif isinstance(value, list):
        yield from (fact for inner in value for fact in keys(f"{place}[]", inner))
    yield f"json {place}"
    if value is not None and not MAY_BE_NULL.search(place):
        yield f"json {place} is {'number' if type(value) in (int, float) else type(value).__name__}"


def arena(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


def outputs():
    Path("quits.py").write_text("pass")
    Path("silent.py").write_text("import time; time.sleep(9)")
    for command in RUNS:
        yield from keys(command.split()[0], json.loads(arena(f"{command} --json").stdout))
    arena("export --standings standings.csv --games games.csv")
    arena("marks marks")
    for name in ("standings.csv", "games.csv", "marks/marks.csv"):
        heading = next(csv.reader(Path(name).read_text("utf-8-sig").splitlines()))
        yield from (f"column {place} of {name} is {title}" for place, title in enumerate(heading))


def settings():
    for name, command in SETTINGS.items():
        Path(name).write_text("unheard_of = 1")
        refusal = arena(command if name == "bot.toml" else f"{command} --config {name}").output
        known = re.search(r"The keys there are ([\w, ]+)", refusal)[1]
        yield from (f"setting {name} {key}" for key in known.split(", "))


def routes():
    Path("contest.toml").write_text(
        'games = "battle"\ndeadline = 2020-01-01T00:00:00Z\nrules.battle.dice = 2'
    )
    command = [sys.executable, "-m", "arena", "serve", "--config", "contest.toml", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            yield from (f"page {path} answers {get(port, path)[0]}" for path in PAGES)
            for path in ("/api/v1/contest", "/leaderboards/1.json"):
                yield from keys(path, json.loads(get(port, path)[1]))
            yield from described(json.loads(get(port, "/openapi.json")[1]))
        finally:
            server.kill()
    arena("token Ann")
    yield from keys("final", json.loads(arena("final --games 2 --json").stdout))


def get(port, path):
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("GET", path)
        answer = connection.getresponse()
        return answer.status, answer.read()


def described(api):
    def kind(schema):
        inner = [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]
        return " ".join(filter(None, [schema.get("type"), schema.get("$ref"), *map(kind, inner)]))

    for path, methods in api["paths"].items():
        for method, route in methods.items():
            fact, parameters = f"route {method} {path}", route.get("parameters", [])
            yield f"{fact} needs {[one['name'] for one in parameters if one['required']]}"
            yield from (f"{fact} takes {one['name']}, {kind(one['schema'])}" for one in parameters)
            for status, answer in route["responses"].items():
                yield f"{fact} answers {status}, {kind(answer['content']['application/json']['schema'])}"
    for name, shape in api["components"]["schemas"].items():
        yield from (f"shape {name}.{key} is {kind(schema)}" for key, schema in shape["properties"].items())


if __name__ == "__main__":
    for variable in [name for name in os.environ if name.startswith("ARENA_")]:
        del os.environ[variable]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print(*sorted({*imports(), *flags(), *outputs(), *routes(), *settings()}), sep="\n")
