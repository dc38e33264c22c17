"""Small bots in each language, and projects around them as their authors' tools lay them out."""

import json

from tests.bots import bot

PYTHON = bot()
C = r"""#include <stdio.h>
#include <string.h>
%s
static char line[1 << 16];
int main(int argc, char **argv) {
    if (!(%s)) return 3;
    for (; fgets(line, sizeof line, stdin); fflush(stdout))
        puts(strstr(line, "game_version") ? "{\"ready\":true}"
            : strstr(line, "legal") ? "{\"index\":0}" : "");
}
"""
RUST = """fn main() {
    assert!(%s);
    for line in std::io::stdin().lines().flatten() {
        let reply = [("game_version", r#"{"ready":true}"#), ("legal", r#"{"index":0}"#)];
        reply.iter().find(|(cue, _)| line.contains(cue)).map(|(_, answer)| println!("{answer}"));
    }
}
"""
JAVA = r"""%s {
    public static void main(String[] args) throws Exception {
        if (!(%s)) return;
        for (var in = new java.util.Scanner(System.in); in.hasNextLine();) {
            String line = in.nextLine();
            System.out.println(line.contains("game_version") ? "{\"ready\":true}"
                : line.contains("legal") ? "{\"index\":0}" : "");
        }
    }
}
"""
GO = """package main
import ("bufio"; "fmt"; "os"; "strings"; "example.org/hog/internal/mind")
func main() {
    for in := bufio.NewScanner(os.Stdin); in.Scan(); {
        if strings.Contains(in.Text(), "game_version") { fmt.Println(`{"ready":true}`)
        } else if strings.Contains(in.Text(), "legal") { fmt.Println(mind.Answer) }
    }
}
"""
NODE = """
process.stdin.on("data", (data) => String(data).split("\\n").filter(Boolean).forEach((line) => {
  const reply = { start: { ready: true }, turn: { index: 0 } }[JSON.parse(line).type];
  if (reply) console.log(JSON.stringify(reply));
}));
"""
CRATE = '[package]\nname = "%s"\nversion = "1.2.0"\nedition = "2021"\n'
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'5e' * 32}\nsize 90210\n"


def c(top="", holds="1"):
    return C % (top, holds)


def java(head="public class Main", holds="true"):
    return JAVA % (head, holds)


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True), "outputs": []} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# My bot!"}, *code], "nbformat": 4})


def encoded(files):
    return {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}


# By name: the build system that must be chosen, and the files.
PROJECTS = {
    "cmake with a shared library, tests and a tool": (
        "CMake",
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.1)\nproject(hog C)\ninclude(CTest)\n"
            "add_library(mind SHARED lib/mind.c)\nadd_executable(arena_tuner tools/tune.c)\n"
            "add_executable(hog src/play.c)\ntarget_link_libraries(hog mind)\n"
            'target_compile_definitions(hog PRIVATE DATA="${CMAKE_SOURCE_DIR}/weights")\n'
            "if(BUILD_TESTING)\nfind_package(NoSuchTests REQUIRED)\nendif()\n",
            "lib/mind.c": "int think(void) { return 1; }",
            "tools/tune.c": "int main(void) { return 0; }",
            "src/play.c": c("int think(void);", 'think() && fopen(DATA, "r")'),
            "weights": "1",
        },
    ),
    "make, with an old binary and run.sh's arguments": (
        "Make",
        {
            "Makefile": "bin/hog: obj/a.o\r\n\t$(CC) -o $@ $^\r\n\tchmod +x $@\r\n"
            "obj/%.o: src/%.c\r\n\t$(CC) -DDEPTH=3 -c -o $@ $<\r\n-include obj/a.d\r\n",
            "src/a.c": c(holds="argc == DEPTH"),
            "obj/a.d": "obj/a.o: /Users/me/stdio.h",
            "bin/hog": b"\xcf\xfa\xed\xfe for another machine",
            "run.sh": '#!/bin/sh\nexec ./bin/hog --depth 2 "$@"\n',
        },
    ),
    "make, for a library that Python loads": (
        "Make",
        {
            "Makefile": "fast.so: fast.c\n\t$(CC) -shared -o $@ $^\n",
            "fast.c": "int think(void) { return 1; }",
            "main.py": bot(setup="import ctypes; assert ctypes.CDLL('./fast.so').think()"),
        },
    ),
    "C beside C++, with headers and tests": (
        "C and C++ sources",
        {
            "src/player.cc": c('#include "hog/mind.h"', "think()"),
            "src/mind.c": "#include <stdlib.h>\nint think(void) { int *new = malloc(4); return !!new; }",
            "include/hog/mind.h": 'extern "C" int think();',
            "src/mind_check.cpp": "#include <gtest/gtest.h>",
            "tests/all.cpp": "int main() {}",
        },
    ),
    "a cargo workspace, with vendored and test-only crates": (
        "Cargo",
        {
            "Cargo.toml": '[workspace]\nmembers = ["hog", "mind"]\nresolver = "2"\n',
            "Cargo.lock": "version = 99",
            "hog/Cargo.toml": CRATE % "hog" + '[dependencies]\nmind = { path = "../mind" }\nodds = "1.9"\n'
            '[dev-dependencies]\ncriterion = "0.5"\n',
            "hog/src/main.rs": RUST % "mind::ONE == odds::ONE",
            "mind/Cargo.toml": CRATE % "mind",
            "mind/src/lib.rs": "pub const ONE: u8 = 1;",
            "vendor/odds/Cargo.toml": CRATE % "odds",
            "vendor/odds/src/lib.rs": "pub const ONE: u8 = 1;",
            "vendor/odds/.cargo-checksum.json": '{"files": {".vscode/settings.json": "00"}, "package": "ab"}',
            "run.sh": "cargo run --release",
        },
    ),
    "cargo, with a library and a second program": (
        "Cargo",
        {
            "Cargo.toml": CRATE % "hog",
            ".cargo/config.toml": '[env]\nDEPTH = "3"',
            "src/lib.rs": 'pub const DEPTH: &str = env!("DEPTH");',
            "src/main.rs": RUST % 'hog::DEPTH == "3"',
            "src/bin/bot.rs": "fn main() {}",
        },
    ),
    "a go module in a folder of the repository": (
        "Go module",
        {
            "bot/go.mod": "module example.org/hog\n\ngo 1.18.2\n\ntoolchain go1.99.0\n",
            "bot/cmd/hog/hog.go": GO,
            "bot/cmd/bench/main.go": "package main\nfunc main() {}",
            "bot/internal/mind/mind.go": 'package mind\nconst Answer = `{"index":0}`',
            "notes/ideas.txt": "",
        },
    ),
    "gradle, with resources and tests": (
        "Gradle layout",
        {
            "settings.gradle.kts": 'include("app")',
            "app/build.gradle.kts": 'application { mainClass = "org.example.Hog" }',
            "app/src/main/java/org/example/Hog.java": java(
                "package org.example; public class Hog", 'Hog.class.getResource("/book.txt") != null'
            ),
            "app/src/main/java/org/example/Main.java": java("package org.example; public class Main"),
            "app/src/main/resources/book.txt": "",
            "app/src/test/java/org/example/HogTest.java": "import org.junit.Test;",
            "gradle/wrapper/gradle-wrapper.jar": "not needed",
        },
    ),
    "maven, from Windows": (
        "Maven layout",
        {
            "pom.xml": "<project/>",
            "src/main/java/module-info.java": "module hog { requires com.google.gson; }",
            "src/main/java/a/App.java": java("package a; class App", '"ü".equals("\\u00fc")').encode(
                "cp1252"
            ),
        },
    ),
    "java, renamed by a browser": (
        "Java sources",
        {"Hog (1).java": java("// void main(\nclass Die { }\npublic final class Hog").encode("utf-16")},
    ),
    "package.json, with its output in build": (
        "package.json",
        {
            "package.json": '{"main": "gone.js", "scripts": {"start": "npm run play", '
            '"play": "babel src -d build && NODE_ENV=x node --expose-gc build/hog --fast"}}',
            "src/hog.jsx": "",
            "build/hog.js": 'gc(); require("odds"); if (process.argv[2] != "--fast") throw 1;' + NODE,
            "node_modules/odds/index.js": "",
        },
    ),
    "typescript, ahead of its stale output": (
        "TypeScript",
        {
            "package.json": '{"type": "module", "scripts": {"start": "tsc && node dist/hog.js"}}',
            "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "types": ["node"], /* on */ }}',
            "src/hog.ts": 'import { Face } from "./die.js";\nconst face: Face = Face.Six;' + NODE,
            "src/die.ts": "export enum Face { Six }",
            "src/die.test.ts": "oops (",
            "dist/hog.js": NODE,
            "dist/die.js": "",
        },
    ),
    "a script in pyproject.toml": (
        "Python project",
        {
            "pyproject.toml": '[project.scripts]\nhog = "hog.cli:play"',
            "src/hog/__init__.py": "",
            "src/hog/cli.py": "def play():\n    from . import loop",
            "src/hog/loop.py": PYTHON,
            "tests/test_hog.py": "",
        },
    ),
    "a package that imports itself by name": (
        "Python package",
        {
            "hog/__init__.py": "",
            "hog/__main__.py": "from . import random\nimport hog.loop",
            "hog/random.py": "",
            "hog/loop.py": PYTHON,
        },
    ),
    "a package under src": (
        "Python package",
        {"src/hog/main.py": "from hog import loop", "src/hog/loop.py": PYTHON, "requirements.txt": ""},
    ),
    "a notebook beside its helper": (
        "Notebook",
        {
            "hog.ipynb": notebook(
                "!pip install x\n%matplotlib inline", "%%bash\nls -", "import odds", PYTHON
            ),
            "odds.py": "",
        },
    ),
    "a notebook that writes the bot": ("Notebook", {"hog.ipynb": notebook(f"%%writefile a.py\n{PYTHON}")}),
    "python in a legacy code page": ("entry file", {"hog.py": f"ü = 'é'\n{PYTHON}".encode("cp1252")}),
    "python in UTF-16": ("entry file", {"hog.py": f"# coding: utf-16\r\n{PYTHON}".encode("utf-16")}),
    "one script and its test": ("entry file", {"hog.py": PYTHON, "test_hog.py": ""}),
    "bot.toml that only runs": (
        "Make",
        {"bot.toml": 'run = "./hog"', "Makefile": "hog: hog.c", "hog.c": c()},
    ),
    "bot.toml that only builds": ("bot.toml", {"bot.toml": 'build = "cc -o hog hog.c"', "hog.c": c()}),
}

# Each plays from its entry file alone, as it did before build files were read.
BESIDE_A_BAD_BUILD_FILE = {
    "a Makefile for files that are gone": {"main.c": c(), "Makefile": "bot: old.c\n\tcc -o bot old.c"},
    "a Makefile that builds something else": {"main.c": c(), "Makefile": "bot:\n\tcp /bin/true bot"},
    "broken CMake": {"main.c": c(), "CMakeLists.txt": "project("},
    "broken Cargo.toml": {"bot.py": PYTHON, "Cargo.toml": "[[", "src/lib.rs": ""},
    "an earlier bot in another language": {"bot.py": PYTHON, "old.c": c(), "Makefile": "old: old.c"},
    "package.json for a library": {"bot.js": NODE, "odds.js": "", "package.json": '{"main": "odds.js"}'},
    "broken pyproject.toml": {"bot.py": PYTHON, "pyproject.toml": "= 1"},
    "a script that is gone": {
        "bot.py": PYTHON,
        "a.py": "",
        "pyproject.toml": '[project.scripts]\na = "a:gone"',
    },
}
