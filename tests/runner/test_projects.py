"""Projects as their authors' tools made them, built and played in the real sandboxes."""

import io
import os
import shutil
import zipfile
from functools import cache
from pathlib import Path

import pytest

from arena.bots import Bundle, read_upload
from arena.bots.languages import SYSTEMS
from arena.games import find_game
from arena.play.check import check
from arena.play.lookup import Bot
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.runner.build import SANDBOXES, BuildError
from tests.bot_files.test_bundle import folder_of, zipped
from tests.conftest import lacking
from tests.projects import (
    BESIDE_A_BAD_BUILD_FILE,
    CRATE,
    NODE,
    POINTER,
    PROJECTS,
    PYTHON,
    RUST,
    c,
    encoded,
    java,
    notebook,
)
from tests.runner.conftest import Ring

# Authors keep their results inside their own project, and tools look upwards for these.
AROUND_THE_CACHE = dict.fromkeys(
    ["Cargo.toml", ".cargo/config.toml", "go.work", ".git/HEAD"], b"[ not the bot's"
)
INSTALLED = {
    "cpp:nlohmann": "/usr/include/nlohmann",
    "rust:serde_json": "/usr/share/cargo/registry",
    "java:gson": "/usr/share/java/gson.jar",
}


@pytest.fixture(scope="module")
def rings(tmp_path_factory):
    """Each offers a real library in each language."""
    if not (tsc := shutil.which("tsc")) or not all(map(os.path.exists, INSTALLED.values())):
        lacking(f"tsc, and the libraries {', '.join(INSTALLED)}")
    for tool in ("cargo", "cmake", "g++", "go", "javac", "make", "node"):
        if not shutil.which(tool):
            lacking(tool)
    made = []

    @cache
    def ring(sandbox=SANDBOXES[-1]):
        around = folder_of(tmp_path_factory.mktemp("projects"), AROUND_THE_CACHE)
        made.append(Ring(around / "results/cache", sandbox))
        return made[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARENA_LIBRARIES", " ".join([*INSTALLED, f"npm:{Path(tsc).resolve().parents[1]}"]))
        yield ring
    for one in made:
        one.pool.close()


def uploaded(files):
    return read_upload("hog.zip", zipped(encoded(files)))


def played(ring, bundle):
    """How it was built, once it has played a game with no fault."""
    choice = ring.build_cache.prepare(bundle).choice
    game = ring.game(bundle)
    assert game.reason == "rules", f"{game.detail}\n{choice}"
    return choice


def report(ring, files):
    conditions = Conditions.of(find_game("battle")({"hq": 2}), Limits(), True)
    return check(ring.pool, conditions, Bot("hog", uploaded(files)))


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_plays_with_no_settings(rings, name):
    system, files = PROJECTS[name]
    sandbox = SANDBOXES[[*PROJECTS].index(name) % 2]  # they take turns, as builds are slow
    choice = played(rings(sandbox), uploaded(files).bundle)
    assert choice.system == system, choice


def test_every_build_file_has_a_project_here():
    assert {system.name for system in SYSTEMS if system.files} <= {name for name, _ in PROJECTS.values()}


@pytest.mark.parametrize("files", BESIDE_A_BAD_BUILD_FILE.values(), ids=BESIDE_A_BAD_BUILD_FILE)
def test_a_bad_build_file_does_not_stop_a_bot_that_works_without_it(rings, files):
    assert played(rings(), uploaded(files).bundle).system == "entry file"


def test_a_build_file_outranks_the_entry_file_unless_the_version_was_stored_before(rings):
    files = encoded({"main.c": c(), "Makefile": "main: main.c"})
    stored, new = Bundle.of(files), uploaded(files).bundle
    assert [played(rings(), bundle).system for bundle in (stored, new)] == ["entry file", "Make"]
    assert stored.content_digest == new.content_digest


WITH_LIBRARIES = {
    "nlohmann": {"main.cpp": c("#include <nlohmann/json_fwd.hpp>", "NLOHMANN_JSON_VERSION_MAJOR == 3")},
    "serde_json": {"main.rs": RUST % 'serde_json::json!([1]).to_string() == "[1]"'},
    "gson": {"Main.java": java(holds='new com.google.gson.Gson().toJson(1).equals("1")')},
    "typescript": {"bot.mjs": 'import "typescript";' + NODE},
}


@pytest.mark.parametrize("library", WITH_LIBRARIES)
def test_a_library_on_offer_can_be_used(rings, library):
    played(rings(), uploaded(WITH_LIBRARIES[library]).bundle)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"main.c": "#include <dice/odds.h>"}, ["dice/odds.h", "nlohmann"]),
        (
            {"Cargo.toml": CRATE % "a" + '[dependencies]\nodds = "1"', "src/main.rs": "use odds;"},
            ["no matching package", "serde_json 1."],
        ),
        ({"Main.java": "import org.odds.Odds; class Main {}"}, ["org.odds", "gson"]),
        ({"bot.js": 'require("odds")'}, ["the library odds", "typescript"]),
        ({"bot.ts": "let x = (;"}, ["bot.ts(1", "TS1109"]),
        ({"Makefile": "a: a.c\n\tcc -DA a.c", "a.c": "#if A\noops\n#endif", "run.sh": "./a.out"}, ["oops"]),
    ],
)
def test_a_failure_is_named_with_the_libraries_on_offer(rings, files, words):
    said = report(rings(), files)
    assert not said.ok and all(word in str(said) for word in words), str(said)


def test_a_jar_plays_with_or_without_its_main_class_named(rings):
    built = Path(
        rings().build_cache.prepare(Bundle.of(encoded(WITH_LIBRARIES["gson"]))).folder, "build/Main.class"
    )
    for manifest in (b"Main-Class: Ma\r\n in\r\n", b"Built-By: Maven\n"):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", manifest)
            jar.write(built, "Main.class")
        assert played(rings(), read_upload("hog-1.0.jar", data.getvalue()).bundle).system == "Jar"


def test_check_says_what_it_chose_and_what_it_passed_over(rings):
    said = str(report(rings(), {"Makefile": "hog: gone.c", "src/hog.c": c(), "tests/a.c": "int main() {}"}))
    assert "chosen     C and C++ sources" in said and "Passed over Make" in said and "gone.c" in said


def test_a_git_lfs_pointer_is_named_first(rings):
    files = {"bot.py": f"import pickle\npickle.load(open('net.pkl', 'rb'))\n{PYTHON}", "net.pkl": POINTER}
    said = report(rings(), files)
    assert not said.ok and "Git LFS" in str(said).split("\n\n")[1] and "net.pkl" in str(said)
    assert report(rings(), files | {"bot.py": PYTHON}).ok


def test_a_build_has_no_network(rings):
    reach = "import socket; socket.create_server(('127.0.0.1', 0))"
    files = {"Makefile": f'a:\n\tpython -c "{reach}"', "a.f90": ""}
    with pytest.raises(BuildError, match="not permitted"):
        rings().build_cache.prepare(uploaded(files).bundle)


def test_a_notebook_that_crashes_is_reported_and_not_the_helper_beside_it(rings):
    said = report(rings(), {"hog.ipynb": notebook("%run odds.py", "decide"), "odds.py": "decide = 1"})
    assert said.error_line.endswith("(hog.ipynb, code cell 2, line 1)") and "%run odds.py" in str(said)
