"""The starters, and the other shapes that bots come in, built and played in the real sandboxes."""

import codecs
import json
import re
import runpy
import shlex
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from arena.bots import Bundle, Submission, read_bot
from arena.bots.languages import LANGUAGES
from arena.games import find_game, game_names
from arena.games.dice import secret_from_seed
from arena.play.lookup import Bot
from arena.play.session import Deal, Session
from arena.play.starters import STARTER_LANGUAGES, main_file, starter_files
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.runner.build import SANDBOXES, BuildCache, BuildError
from arena.runner.build.program import run_once
from arena.runner.launcher import InfrastructureError, Resources
from arena.runner.pools.local import LocalPool
from arena.support.resources import BOTS
from tests.conftest import ROOT, lacking

BATTLE = find_game("battle")
PIG = runpy.run_path(str(ROOT / "examples/pig/arena_pig/__init__.py"), run_name=__name__)["GAMES"][0]


@pytest.fixture(scope="module")
def build_caches(tmp_path_factory):
    """One for each sandbox, so that each of them builds, and only once."""

    @cache
    def build_cache(sandbox="auto"):
        try:
            return BuildCache(tmp_path_factory.mktemp("cache"), sandbox)
        except InfrastructureError as error:
            lacking(f"a sandbox: {error}")

    return build_cache


@pytest.fixture(scope="module")
def pools(build_caches):
    """One for each sandbox, so that its worker starts only once."""
    with ExitStack() as stack:
        yield cache(lambda sandbox="auto": stack.enter_context(LocalPool(build_caches(sandbox), 1)))


def needs(*tools):
    for tool in filter(None, tools):
        if not shutil.which(tool):
            lacking(tool)


def starter(language):
    needs(LANGUAGES[language].tool)
    return starter_files(language, BATTLE)


def series(pool, files, game="battle", games=2, **setting):
    """The games of one series at the default limits, with the bot in both seats."""
    bot = Bot("bot", Submission("bot", "", Bundle.of(files))).set_to(setting)
    pool.prepare(bot.submission.bundle)
    session = Session(pool, Conditions.of(find_game(game)(), Limits(), True), secret_from_seed(1))
    [[side]] = session.play([Deal(bot, bot, 0, games, seats=(0,))])
    return side.played.record.games


def faults(games):
    return [game.detail for game in games if game.reason != "rules"]


@pytest.mark.parametrize("sandbox", SANDBOXES)
@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_a_starter_plays_every_game_and_follows_its_seed(pools, language, sandbox):
    files, pool = starter(language), pools(sandbox)
    assert faults(whole := series(pool, files, games=30)) == []
    for game in game_names():
        assert faults(games := series(pool, files, game)) == []
        assert re.search(r"^\w+: \d+ choices$", games[0].logs[0].text, re.MULTILINE)
        if game == "battle":
            assert [one.actions for one in games] == [one.actions for one in whole[:2]]
    assert set(series(pool, files, games=1, width=1)[0].actions) == {0}
    assert len({game.actions[0] for game in whole}) > 5


@pytest.mark.parametrize("game", [*map(find_game, game_names()), PIG], ids=lambda game: game.name)
def test_only_the_readme_depends_on_the_game(game):
    for language in STARTER_LANGUAGES:
        files = starter_files(language, game)
        readme = files.pop("README.md").decode()
        turn = json.loads(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
        assert turn["type"] == "turn" and turn["events"] and len(turn["legal"]) > 1
        assert f"--game {game.name}" in readme and main_file(language).name in readme
        assert not re.search(rf"\b{game.name}\b".encode(), b"".join(files.values()), re.IGNORECASE)


# Each prints the parts of AWKWARD, through the starter's reader.
READERS = {
    "cpp": """
        #include <fstream>
        #include <iostream>
        #include "json.hpp"
        int main() {
            std::string line;
            std::getline(std::ifstream("data"), line);
            const Json v = Json::parse(line);
            std::cout << std::boolalpha << v["t\\""].text() << v["n"][0].integer()
                << " " << v["n"][1].number()
                << v["l"][2]["b"].boolean() << v["l"][3].boolean() << v["l"].size() << v["l"][0].size()
                << v["l"][4].is_null() << v["no"][9].is_null() << v["l"][1].is_null();
        }""",
    "rust": """
        mod json;
        fn main() {
            let v = json::Json::parse(&std::fs::read_to_string("data").unwrap()).unwrap();
            let l = &v["l"];
            print!("{}{} {}", v["t\\""].text(), v["n"][0].integer(), v["n"][1].number());
            print!("{}{}{}{}", l[2]["b"].boolean(), l[3].boolean(), l.items().len(), l[0].items().len());
            print!("{}{}{}", l[4].is_null(), v["no"][9].is_null(), l[1].is_null());
        }""",
    "java": """
        class Bot { public static void main(String[] args) throws Exception {
            Json v = Json.parse(java.nio.file.Files.readString(java.nio.file.Path.of("data")));
            Json l = v.get("l");
            System.out.print(v.get("t\\"").text() + (long) v.get("n").get(0).number() + " "
                + v.get("n").get(1).number() + l.get(2).get("b").bool() + l.get(3).bool() + l.items().size()
                + l.get(0).items().size() + l.get(4).isNull() + v.get("no").get(9).isNull()
                + l.get(1).isNull());
        }}""",
}
TEXT = 'a "b" \\ / \t\n\x08\x0c\x01 é € 🎲 ]},'
AWKWARD = (
    f'{{ "t\\"" : {json.dumps(TEXT)[:-1]}\\/{json.dumps(TEXT, ensure_ascii=False)[1:]},'
    '"n":[9007199254740991, -2.5E-1 ],"l":[[ ],{},{"b":true},false,null]}'
)


@pytest.mark.parametrize("language", READERS)
def test_a_starter_reads_any_json(build_caches, language):
    files = starter(language) | {
        main_file(language).name: READERS[language].encode(),
        "data": AWKWARD.encode(),
    }
    program = build_caches().prepare(Bundle.of(files))
    _, output = run_once(program.launch_spec(Resources(512)), 60)
    assert output == f"{TEXT}/{TEXT}9007199254740991 -0.25truefalse50truetruefalse"


def with_make():
    needs("make", "gcc")
    source = r"""#include <stdio.h>
        #include <string.h>
        char line[1 << 16];
        int main() {
            for (; fgets(line, sizeof line, stdin); fflush(stdout))
                puts(strstr(line, "\"start\"") ? "{\"ready\":true}"
                    : strstr(line, "legal") ? "{\"index\":0}" : "");
        }"""
    return {
        "main.c": source.encode(),
        "Makefile": b"mybot: main.c\n\t$(CC) -o $@ $^\n",
        "bot.toml": b'build = "make"\nrun = "./mybot"',
        "mybot": b"left from an old build",
    }


def with_cargo():
    needs("cargo")
    return {f"src/{name}": content for name, content in starter("rust").items()} | {
        "Cargo.toml": b'[package]\nname = "mine"\nversion = "0.1.0"\nedition = "2021"',
        "bot.toml": b'build = "cargo build --offline --release"\nrun = "target/release/mine"',
    }


def go_with_a_package():
    files = starter("go")
    main = files["main.go"].replace(b'"os"', b'"os"; "bot/brain"').replace(b"rng.Intn", b"brain.Last")
    return files | {
        "main.go": main,
        "brain/brain.go": b"package brain\nfunc Last(n int) int { return n - 1 }",
    }


def java_in_a_package_from_windows():
    return {
        f"src/org/me/{name}": codecs.BOM_UTF8 + (b"package org.me;\n" + content).replace(b"\n", b"\r\n")
        for name, content in starter("java").items()
    }


def javascript_module():
    files = starter("javascript")
    module = {"bot.js": b'import "./more.js";\n' + files["bot.js"], "more.js": b"export {};"}
    return files | module | {"package.json": b'{"type": "module"}'}


def script_from_windows():
    script = """#!/bin/sh
        while read -r line; do
            case $line in *'"start"'*) echo '{"ready":true}';; *legal*) echo '{"index":0}';; esac
        done
    """
    return {"mybot": script.replace("\n", "\r\n").encode()}


def numpy_with_weights():
    return read_bot(ROOT / "examples/policy/bot").bundle.files()


@pytest.mark.parametrize(
    "shape",
    [
        with_make,
        with_cargo,
        go_with_a_package,
        java_in_a_package_from_windows,
        javascript_module,
        script_from_windows,
        numpy_with_weights,
    ],
)
def test_a_bot_as_its_author_would_lay_it_out_plays(pools, shape):
    assert faults(series(pools(), shape())) == []


def test_a_prebuilt_executable_plays(build_caches, pools):
    built = Path(build_caches().prepare(Bundle.of(with_make())).folder, "mybot")
    assert faults(series(pools(), {"mybot": built.read_bytes()})) == []


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("bot.cpp", "int main() { oops; }", r"bot.cpp:1:.*oops"),
        ("main.rs", "fn main() { oops; }", r"oops.*main.rs:1:"),
        ("Bot.java", "class Bot { int x = oops; }", r"Bot.java:1:.*oops"),
        ("main.go", "package main; func main() { oops }", r"main.go:1:.*oops"),
        ("bot.py", "oops (", r'bot.py", line 1.*SyntaxError'),
        ("bot.js", "oops )", r"bot.js:1.*SyntaxError"),
        ("bot.js", "require('oops')", r"Cannot find module 'oops'"),
        ("bot.py", "import networkx", r"the library networkx.*ask the organiser"),
        ("bot", "#!/usr/bin/env oops", r"needs `oops`, which is not installed"),
    ],
)
def test_a_mistake_comes_back_in_words_that_name_it(pools, name, source, words):
    needs(*(language.tool for language in LANGUAGES.values() if name.endswith(language.suffixes)))
    try:
        [said] = faults(series(pools(), {name: source.encode()}, games=1))
    except BuildError as error:
        said = str(error)
    assert re.search(words, said, re.DOTALL), said


def test_the_organiser_chooses_the_libraries(arena):
    arena.write("mybot.py", "import networkx\n" + (BOTS / "random/bot.py").read_text())
    assert "ARENA_LIBRARIES" in arena("check", "mybot.py", "--game", "battle", status=1).stdout
    arena.env["ARENA_LIBRARIES"] = "numpy, networkx"
    assert arena.json("match", "mybot.py", "random", "--game", "battle")["games"][0]["reason"] == "rules"


def test_a_missing_compiler_is_named_with_what_to_install(arena):
    arena.env["PATH"] = str(arena.folder)
    assert "Install Go" in arena("new", "mybot", "--game", "battle", "--language", "go").stderr
    assert "Install Go" in arena("check", "mybot", "--game", "battle", "--sandbox", "none", status=1).stdout


def test_a_version_is_built_once(build_caches):
    def stamp(source):
        files = {"bot.py": source, "bot.toml": b'build = "head -c 16 /dev/urandom > stamp"'}
        afresh = BuildCache(build_caches().folder, build_caches().sandbox)
        return Path(afresh.prepare(Bundle.of(files)).folder, "stamp").read_bytes()

    assert stamp(b"1") == stamp(b"1") != stamp(b"2")


def test_a_variant_gets_its_arguments(arena):
    arena.write(
        "mybot/bot.py", "import sys\nassert sys.argv[1:] == ['a b', '2']\n" + main_file("python").read_text()
    )
    arena.write("mybot/other.toml", 'args = ["a b", 2]')
    result = arena("compare", "mybot/other.toml", "mybot", "--game", "battle", "--max-games", 4)
    assert "mybot-other scores 100.0%" in result.stdout


def test_new_writes_a_bot_and_says_what_to_run(arena):
    (arena.folder / "my bot é").mkdir()
    said = arena("new", "my bot é", "--game", "BATTLE").stdout
    assert sorted(path.name for path in arena.folder.rglob("*")) == [
        "README.md",
        "bot.py",
        "bot.toml",
        "my bot é",
    ]
    assert "works" in arena(*shlex.split(re.search(r"arena (check .*)", said)[1])).stdout
    assert arena.json("new", "a/b", "--game", "battle", "--language", "C++")["language"] == "cpp"


@pytest.mark.parametrize(
    ("path", "words"),
    [("used", "not an empty"), ("used/bot.py", "not an empty"), ("Greedy", "house bot"), ("=1", "be a name")],
)
def test_new_refuses_and_writes_nothing(arena, path, words):
    kept = arena.write("used/bot.py", "mine")
    assert words in arena("new", path, "--game", "battle", status=1).stderr
    assert (sorted(arena.folder.rglob("*")), kept.read_text()) == ([kept.parent, kept], "mine")
