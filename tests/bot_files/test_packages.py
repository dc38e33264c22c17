"""Tarballs and jars, under a zip's limits, and readers that no input can crash."""

import gzip
import io
import json
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.bots import MOST_BYTES, TooLarge, holds_many_bots, read_bot, read_upload
from arena.bots.packages import MOST_FILES, MOST_LISTED, MOST_UNPACKED
from arena.bots.recipes import recipes
from arena.bots.unpacking import unpack
from arena.errors import ArenaError
from tests.bot_files.test_bundle import CLUTTER, PLAIN, folder_of, zipped
from tests.projects import BESIDE_A_BAD_BUILD_FILE, PROJECTS, c, encoded, java, notebook


def member(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def tarred(files, *others, style=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w", format=style) as archive:
        for name, content in files.items():
            archive.addfile(member(name, size=len(content)), io.BytesIO(content))
        for other in others:
            archive.addfile(other)
    return data.getvalue()


@pytest.mark.parametrize("style", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
@pytest.mark.parametrize("name", ["hog.tar.gz", "hog.TGZ", "hog.tar"])
def test_a_tarball_is_the_same_bot_as_its_zip(name, style):
    files = PLAIN | {f"{'würfel/' * 15}x": b"deep"}
    data = tarred(
        {f"./mine/{path}": content for path, content in (files | CLUTTER).items()},
        member("./mine", type=tarfile.DIRTYPE),
        member("./mine/twin.py", type=tarfile.LNKTYPE, linkname="./mine/bot.py"),
        member("./mine/node_modules/.bin/tsc", type=tarfile.SYMTYPE, linkname="../typescript/bin/tsc"),
        style=style,
    )
    expected = read_upload("hog.zip", zipped(files | {"twin.py": PLAIN["bot.py"]}))
    assert read_upload(name, gzip.compress(data) if "gz" in name.lower() else data) == expected


REFUSED = {
    "a parent path": (lambda: tarred({"../bot.py": b""}), "leaves the bot's folder"),
    "an absolute path": (lambda: tarred({"/tmp/bot.py": b""}), "leaves the bot's folder"),
    "a link out": (lambda: tarred(PLAIN, member("a", type=tarfile.SYMTYPE, linkname="../x")), "is a link"),
    "a hard link out": (lambda: tarred(PLAIN, member("a", type=tarfile.LNKTYPE, linkname="../x")), "a link"),
    "a device": (lambda: tarred(PLAIN, member("a", type=tarfile.CHRTYPE)), "special file"),
    "a file inside a file": (lambda: tarred({"a.py": b"", "a.py-": b"", "a.py/x": b""}), "inside a file"),
    "a bomb": (lambda: member("a.py", size=MOST_UNPACKED).tobuf(), "unpacks to over 256 MiB"),
    "a long header": (lambda: tarred(PLAIN, member("a", pax_headers={"a": "1" * 70_000})), "too long"),
    "too many members": (lambda: member("a").tobuf() * (MOST_LISTED + 1), "at most 10,000 files"),
    "cut short": (lambda: gzip.compress(tarred(PLAIN))[:-30], "cannot be read"),
    "with no end": (lambda: tarred(PLAIN)[:1024], "cut short"),
    "not a tar": (lambda: b"hello" * 200, "not a tar"),
}


@pytest.mark.parametrize(("make", "words"), REFUSED.values(), ids=REFUSED)
def test_a_bad_tarball_is_refused_with_its_cause(make, words):
    with pytest.raises(ArenaError, match=words):
        read_upload("bot.tgz", make())


def test_hard_links_count_toward_the_size():
    twins = [member(f"{n}", type=tarfile.LNKTYPE, linkname="bot.py") for n in range(MOST_BYTES >> 20)]
    with pytest.raises(TooLarge):
        read_upload("bot.tar", tarred({"bot.py": bytes(1 << 20)}, *twins))


@pytest.mark.parametrize("name", ["a.zip", "a.jar", "a.tar.gz"])
def test_every_package_is_held_to_a_contests_limit(name):
    files = {"Main.class": bytes(2000), "main.py": bytes(2000)}
    with pytest.raises(TooLarge):
        read_upload(name, gzip.compress(tarred(files)) if "tar" in name else zipped(files), most_bytes=1000)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.jar", zipped({"../A.class": b""}), "leaves the bot's folder"),
        ("a.jar", zipped({"A.class": b""}), "no Main-Class"),
        ("a.ipynb", b"{", "not a notebook"),
        (
            "a.ipynb",
            b'{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}',
            "Only a Python notebook",
        ),
        ("a.ipynb", notebook("%%writefile ../a.py\n").encode(), "leaves the bot's folder"),
        ("a.rar", b"Rar!", r"must be a \.zip"),
    ],
)
def test_a_bad_jar_or_notebook_is_refused_with_its_cause(name, data, words):
    with pytest.raises(ArenaError, match=words):
        read_upload(name, data)


def test_build_output_is_kept_only_where_it_is_needed():
    def kept(files):
        return set(read_upload("a.zip", zipped(files)).bundle.files())

    project = {"package.json": b'{"main": "build/a.js"}', "build/a.js": b""}
    assert "build/a.js" in kept(project)
    assert "build/a.js" not in kept(project | {"index.js": b""})
    assert "build/a.js" not in kept(project | {"src/hog.js": b""})
    assert "build/a.js" in kept(project | {"jest.config.js": b""})
    assert "build/a.js" in kept({"build/a.js": b"", "index.js": b'require("./build/a")'})
    jar = {"build/libs/a.jar": zipped({"META-INF/MANIFEST.MF": b"Main-Class: AKt"}), "build.gradle": b""}
    assert "build/libs/a.jar" in kept(jar | {"src/A.kt": b""})
    assert "build/libs/a.jar" not in kept(jar | {"src/Main.java": b""})


@pytest.mark.parametrize(
    ("source", "dropped"),
    [
        ({"bot.py": b""}, []),
        ({"bot.js": b""}, []),
        ({"bot.py": b"", "setup.py": b""}, ["build/lib/a.txt"]),
        ({"bot.c": b""}, ["a.o", "build/lib/a.txt", "build/w.txt", "target/w.txt"]),
        ({"bot.py": b"", "Makefile": b""}, ["a.o", "build/lib/a.txt", "build/w.txt", "target/w.txt"]),
    ],
)
def test_build_output_is_dropped_only_where_a_build_makes_it(source, dropped):
    files = source | dict.fromkeys(["a.o", "build/lib/a.txt", "build/w.txt", "target/w.txt"], b"")
    bot = read_upload("a.zip", zipped(files))
    assert bot.left_out == dict.fromkeys(dropped, "build output")
    assert bot.bundle.files().keys() == files.keys() - set(dropped)


def test_a_link_in_build_output_may_lead_anywhere():
    link = member("build/a.so", type=tarfile.SYMTYPE, linkname="/usr/lib/a.so")
    assert read_upload("a.tar", tarred({"bot.c": b""}, link)).bundle.files() == {"bot.c": b""}


def test_development_packages_go_when_there_are_too_many_files():
    lock = {"packages": {"node_modules/@a/lint": {"dev": True}, "node_modules/odds": {}}}
    files = {"bot.js": b"", "package-lock.json": json.dumps(lock).encode(), "node_modules/odds/a.js": b""}
    chores = {f"node_modules/@a/lint/{n}.js": b"" for n in range(MOST_FILES)}
    assert read_upload("a.zip", zipped(files | chores)).bundle.files() == files


# Two scripts side by side may as well be two submissions.
@pytest.mark.parametrize(
    "name", sorted(PROJECTS.keys() - {"a notebook beside its helper", "one script and its test"})
)
def test_a_project_is_not_taken_for_a_folder_of_submissions(tmp_path, name):
    files = PROJECTS[name][1]
    assert not holds_many_bots(folder_of(tmp_path, encoded(files)))


@pytest.mark.parametrize(
    ("files", "many"),
    [
        ({"ann.tar.gz": "", "bo.ipynb": ""}, True),
        ({"ann.jar": "", "bo.ts": ""}, True),
        ({"ann.c": c(), "bo.c": c(), "Makefile": "%: %.c"}, True),
        ({"ann.py": "", "bo.py": "", "Makefile": "play:\n\tarena match ann.py bo.py"}, True),
        ({"ann.py": "", "bo.py": "", "pyproject.toml": "[tool.ruff]", "CMakeLists.txt": ""}, True),
        ({"ann.js": "", "bo.js": "", "package.json": '{"main": "index.js"}'}, True),
        ({"ann/Cargo.toml": "", "ann/src/main.rs": "", "bo/main.rs": "", "Cargo.toml": ""}, True),
        ({"Hog.java": java(), "Die.java": "class Die {}"}, False),
        ({"hog.c": c(), "tune.c": c(), "Makefile": "all: hog tune"}, False),
        ({"hog.c": c(), "plot.py": "", "train.py": "", "CMakeLists.txt": ""}, False),
        ({"hog.js": "", "die.js": "", "odds.js": "", "package.json": '{"main": "hog.js"}'}, False),
        ({"hog/__main__.py": "", "train.py": "", "pyproject.toml": ""}, False),
    ],
)
def test_a_build_file_claims_only_what_it_accounts_for(tmp_path, files, many):
    assert holds_many_bots(folder_of(tmp_path, encoded(files))) == many


def test_a_projects_toml_file_is_not_a_variant(tmp_path):
    folder = folder_of(tmp_path / "hog", {"Cargo.toml": b"[package]", "src/main.rs": b""})
    assert read_bot(folder / "Cargo.toml") == read_bot(folder)


def accepted_or_refused(name, data, tmp_path):
    try:
        files = read_upload(name, data).bundle.files()
    except ArenaError:
        return
    for number, recipe in enumerate(recipes(files).ranked):
        unpack(files, recipe, {}, tmp_path / "inside" / str(number))
    assert [path.name for path in tmp_path.iterdir()] == ["inside"]


damage = st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 255)), min_size=1, max_size=4)


@given(damage, st.booleans())
def test_a_damaged_tarball_never_crashes_the_reader(tmp_path_factory, changes, is_packed):
    data = bytearray(tarred(PLAIN | {"é" * 60: b""}))
    data = bytearray(gzip.compress(data, mtime=0)) if is_packed else data
    for place, byte in changes:
        data[place % len(data)] = byte
    for start in () if is_packed else range(0, 4096, 512):  # or no damaged header would pass its checksum
        if data[start + 257 : start + 262] == b"ustar":
            total = sum(data[start : start + 148]) + 256 + sum(data[start + 156 : start + 512])
            data[start + 148 : start + 156] = b"%06o\0 " % total
    accepted_or_refused("bot.tgz", bytes(data), tmp_path_factory.mktemp("fuzz"))


EVERY_PROJECT = [
    encoded(files) for files in [*(p for _, p in PROJECTS.values()), *BESIDE_A_BAD_BUILD_FILE.values()]
]
ODD_CONTENT = [
    *(b"", b"[]", b"\xff\xfe\x00", b"[" * 3000, b'main = "hog.c"', b'language = "java"', b'build = "make"'),
    b'{"main": 1, "bin": [2], "scripts": {"start": ["x"]}}',
    b'{"scripts": {"start": "node build/hog \\ud800 \\u0000"}}',
    b"package = 1\nproject = 1\ntarget = {a = 1}\ndependencies = {a = 1, b = {version = 2}}\nsource = 1",
]
odd_names = st.sampled_from(
    ["bot.toml", "build", ".cargo", ".crates", ".packages/a", "tsconfig.arena.json/a"]
)


@settings(max_examples=200)
@given(st.data())
def test_a_mangled_project_never_crashes_the_reader(tmp_path_factory, data):
    files = data.draw(st.sampled_from(EVERY_PROJECT)) | data.draw(st.sampled_from([{}, *EVERY_PROJECT]))
    for name in data.draw(st.lists(st.sampled_from(sorted(files)) | odd_names, max_size=3)):
        cut_short = files.get(name, b"")[: data.draw(st.integers(0, 200))]
        files[name] = data.draw(st.sampled_from([cut_short, *ODD_CONTENT]))
    accepted_or_refused("bot.zip", zipped(files), tmp_path_factory.mktemp("fuzz"))
