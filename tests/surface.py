"""Prints the arena's imports, flags, JSON keys, settings and routes, one fact a line.

A release promises the facts that its user docs show. To list those, name the docs:

    python tests/surface.py README.md docs/*.md docs/games/*.md > tests/released/surface-VERSION.txt

Then add the imports that `examples/` and `bots/` use, since the docs tell users to copy those.

A test finds each line of every release's listing among today's facts. The arguments that a caller must
give are one fact, so that a new required argument shows as a lost line.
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
    f"match random random --games 6 {PLAY}",
    "review p1.3",  # whose better move throws a die again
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
        if "anyOf" in schema:
            return " ".join(map(kind, schema["anyOf"]))
        return "object" if "$ref" in schema else schema["type"]

    def fields(place, schema):
        yield f"{place} is {kind(schema)}"
        if "$ref" in schema:
            schema = api["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        if "items" in schema:
            yield from fields(f"{place}[]", schema["items"])
        for key, inner in schema.get("properties", {}).items():
            yield from fields(f"{place}.{key}", inner)

    for path, methods in api["paths"].items():
        for method, route in methods.items():
            fact, parameters = f"route {method} {path}", route.get("parameters", [])
            yield f"{fact} needs {[one['name'] for one in parameters if one['required']]}"
            yield from (f"{fact} takes {one['name']}, {kind(one['schema'])}" for one in parameters)
            for status, answer in route["responses"].items():
                yield from fields(f"{fact} answers {status}", answer["content"]["application/json"]["schema"])


def documented(facts, docs):
    """Return the facts whose names all stand in the code spans or code blocks of the text `docs`."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", docs, re.DOTALL))
    names = set(re.findall(r"[\w-]+", code))

    def is_shown(fact):
        kind, subject, *rest = fact.split()
        if kind in ("import", "class"):
            return subject.rpartition(".")[2] in names
        if kind == "call":
            return f"{subject.rpartition('.')[2]}(" in code
        if kind == "json":
            return names.issuperset(re.findall(r"\w+", subject.replace(".json", ""))[1:])
        if kind == "column":
            return rest[-1] in names or rest[-1].partition("_")[0] in names
        if kind == "flag":
            flag, verb, value = rest[:3]
            if verb == "is":  # a default is shown if it stands in a line with its flag or setting
                spellings = (flag, f"`{flag[2:].replace('-', '_')}`")
                lines = (line.replace(",", "") for line in docs.splitlines())
                return any(
                    re.search(rf"\b{re.escape(value)}\b", line)
                    for line in lines
                    if any(one in line for one in spellings)
                )
            return flag in names and (verb == "takes" or value in names)
        if kind == "setting":
            return rest[0] in docs
        return True  # The docs show every command and page, and point to /openapi.json for the routes.

    return set(filter(is_shown, facts))


if __name__ == "__main__":
    docs = "\n".join(Path(name).read_text("utf-8") for name in sys.argv[1:])
    for variable in [name for name in os.environ if name.startswith("ARENA_")]:
        del os.environ[variable]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        facts = {*imports(), *flags(), *outputs(), *routes(), *settings()}
    print(*sorted(documented(facts, docs) if docs else facts), sep="\n")
