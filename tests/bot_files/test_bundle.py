import io
import os
import stat
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.bots import MOST_BYTES, holds_many_bots, read_bot, read_upload, spare_bots
from arena.bots.packages import MOST_FILES
from arena.bots.recipes import recipes
from arena.bots.unpacking import write_files
from arena.errors import ArenaError

PLAIN = {"bot.py": b"print(1)\n", "data/weights.bin": b"\0\1"}
WINDOWS_PROGRAM = b"MZ".ljust(60, b"\0") + (64).to_bytes(4, "little") + b"PE\0\0"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def command(files):
    return recipes(files).ranked[0].runs[0]


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


CLUTTER = {
    ".git/config": b"",
    ".DS_Store": b"",
    "._bot.py": b"",
    "__pycache__/bot.pyc": b"",
    "env/pyvenv.cfg": b"",
    "env/lib/site.py": b"",
    "target/CACHEDIR.TAG": b"",
    "target/release/bot": b"",
    ".#bot.py": b"",
    "results/arena.db": b"",
    "results/site/index.html": b"",
    ".env": b"TOKEN=1",
}


def test_clutter_is_left_out_of_a_folder_and_of_a_zip(tmp_path):
    from_folder = read_bot(folder_of(tmp_path / "mybot", PLAIN | CLUTTER))
    wrapped = {f"My Bot\\{name.replace('/', chr(92))}": data for name, data in (PLAIN | CLUTTER).items()}
    from_zip = read_upload("MYBOT.ZIP", zipped(wrapped | {"__MACOSX/My Bot/._bot.py": b"", "My Bot/": b""}))
    assert from_folder.bundle.files() == from_zip.bundle.files() == PLAIN
    assert from_folder.bundle.digest == from_zip.bundle.digest


def test_build_output_stays_when_it_is_what_runs():
    files = {"bot.toml": b'run = "build/bot"', "build/bot": b"\x7fELF"}
    assert read_upload("x.zip", zipped(files)).bundle.files() == files


@pytest.mark.parametrize(
    ("paths", "run"),
    [
        (["hw/bot.py", "hw/util.py", "README.txt", "report.pdf"], "./bot.py"),
        (["src/main.py", "weights.txt"], "./src/main.py"),
        (["bot.py", "main.py", "run.sh"], "./main.py"),
        (["player.js", "node_modules/dice/index.js"], "./player.js"),
    ],
)
def test_the_entry_file_is_found(paths, run):
    assert command(read_upload("x.zip", zipped(dict.fromkeys(paths, b""))).bundle.files())[-1] == run


def test_a_lone_file_is_the_same_content_under_any_name():
    first, second, changed = (
        read_upload(*given) for given in [("a.py", b"1"), ("b.py", b"1"), ("a.py", b"2")]
    )
    assert first.bundle.content_digest == second.bundle.content_digest != changed.bundle.content_digest
    assert first.bundle.digest != second.bundle.digest  # statistics.py, say, hides a module of that name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_as_windows_saves_it(encoding):
    manifest = 'Name = "Zoë"\r\nMain = "src\\\\play.py"\r\nargs = ["--depth", 3]\r\n'.encode(encoding)
    submission = read_upload("x.zip", zipped({"Bot.TOML": manifest, "src/play.py": b"", "other.py": b""}))
    assert submission.name == "Zoë"
    assert command(submission.bundle.files()) == ["python", "./src/play.py", "--depth", "3"]


def test_a_manifest_may_describe_the_bot():
    manifest = b'name = "Hog"\nauthor = "A. Student"\nversion = 2\ndescription = "Rolls on"'
    assert read_upload("x.zip", zipped(PLAIN | {"bot.toml": manifest})).name == "Hog"


def test_another_toml_file_is_a_variant_of_the_bot(tmp_path):
    folder = folder_of(tmp_path / "mybot", PLAIN | {"bot.toml": b'args = "1"', "deep.toml": b'args = "9"'})
    variant = read_bot(folder / "deep.toml")
    assert (variant.name, command(variant.bundle.files())[-1]) == ("mybot-deep", "9")
    assert read_bot(folder / "bot.toml") == read_bot(folder)


def test_a_script_from_windows_becomes_runnable(tmp_path):
    files = read_upload("player", b"\xef\xbb\xbf#!/bin/sh\r\necho hi\r\n").bundle.files()
    write_files(files, tmp_path)
    assert command(files) == ["./player"]
    assert os.popen(f"'{tmp_path}/player'").read() == "hi\n"


@pytest.mark.parametrize("name", ["my bot", "Zoë", "機器人", "बॉट", "O'Brien (2)", "v1.2+fast"])
def test_names_in_any_script_are_accepted(name):
    assert read_upload(f"{name}.py", b"").name == name


@pytest.mark.parametrize(
    "name", ["<b>x</b>", "../x", "=1+1", "-rf", "a@2", "x\x1b[0m", "a\u202eb", "x" * 65, " "]
)
def test_names_that_could_be_mistaken_are_refused(name):
    with pytest.raises(ArenaError, match="cannot be a name") as refusal:
        read_upload("bot.py", b"", name)
    assert str(refusal.value).isprintable()


def link_zip():
    info = zipfile.ZipInfo("link")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({"bot.py": b"", info: b"../decoy"})


def lying_zip():
    """Says that its file is tiny, and unpacks to much more."""
    data = zipped({"bot.py": b"x" * 100_000})
    return data.replace((100_000).to_bytes(4, "little"), (10).to_bytes(4, "little"))


def bomb():
    data = zipped({"bot.py": b"x" * 100_000})
    return data.replace((100_000).to_bytes(4, "little"), (MOST_BYTES + 1).to_bytes(4, "little"))


REFUSED = {
    "a parent path": (lambda: zipped({"../bot.py": b""}), "leaves the bot's folder"),
    "a Windows parent path": (lambda: zipped({"a\\..\\..\\bot.py": b""}), "leaves the bot's folder"),
    "an absolute path": (lambda: zipped({"/tmp/bot.py": b""}), "leaves the bot's folder"),
    "a link": (link_zip, "is a link"),
    "a file inside a file": (lambda: zipped({"bot.py": b"", "bot.py/x": b""}), "inside a file"),
    "a long name": (lambda: zipped({"é" * 200 + ".py": b""}), "Rename it"),
    "too large unpacked": (bomb, "limit is 200 MiB"),
    "a false size": (lying_zip, "cannot be read"),
    "too many files": (
        lambda: zipped({f"{n}.py": b"" for n in range(MOST_FILES + 1)}),
        "at most 10,000 files",
    ),
    "unusual compression": (lambda: zipped(PLAIN, zipfile.ZIP_BZIP2), "unusual compression"),
    "not a zip": (lambda: b"hello", "cannot be read"),
    "empty": (lambda: zipped({}), "no program here"),
    "no entry point": (lambda: zipped({"a.py": b"", "b.py": b""}), "which file starts"),
    "a main in another case": (
        lambda: zipped({"bot.toml": b'main = "a.py"', "A.py": b""}),
        "It has A.py, whose name differs in letter case",
    ),
    "one name spelt twice": (lambda: zipped({"\xe9.py": b"", "e\u0301.py": b"1"}), "two files called"),
    "Kotlin with a wrapper": (
        lambda: zipped({"src/A.kt": b"", "build.gradle.kts": b"", "gradlew": b"#!/bin/sh"}),
        "src/A.kt is in Kotlin.* a jar",
    ),
    "Scala": (lambda: zipped({"A.scala": b""}), "A.scala is in Scala"),
    "only a wrapper": (lambda: zipped({"pom.xml": b"", "mvnw": b"#!/bin/sh"}), "no program here"),
    "a Windows program": (lambda: zipped({"a.exe": WINDOWS_PROGRAM}), "a.exe was compiled for Windows"),
    "broken TOML": (lambda: zipped({"bot.toml": b"name = x"}), "not valid TOML"),
    "an unknown key": (lambda: zipped({"bot.toml": b'cmd = "x"'}), "no setting 'cmd'"),
    "an unknown language": (lambda: zipped({"bot.toml": b'language = "cobol"'}), "'cobol' is unknown"),
    "a missing main": (lambda: zipped({"bot.toml": b'main = "../x.py"'}), "no such file"),
    "an open quote": (lambda: zipped({"bot.toml": b'run = "python \'x"'}), "cannot be split"),
    "two languages": (lambda: zipped({"bot.py": b"", "bot.js": b""}), "not clear which file"),
    "a blank command": (lambda: zipped({"bot.toml": b'run = " "'}), "blank `run`"),
}


@pytest.mark.parametrize(("make", "words"), REFUSED.values(), ids=REFUSED)
def test_a_bad_zip_is_refused_with_its_cause(make, words):
    with pytest.raises(ArenaError, match=words):
        read_upload("bot.zip", make())


def test_a_folder_may_link_within_itself_but_not_outside(tmp_path):
    folder = folder_of(tmp_path / "bot", PLAIN)
    (folder / "alias.bin").symlink_to("data/weights.bin")
    assert read_bot(folder).bundle.files()["alias.bin"] == b"\0\1"
    (tmp_path / "decoy").write_text("a decoy")
    (folder / "leak").symlink_to(tmp_path / "decoy")
    with pytest.raises(ArenaError, match="'leak' is a link"):
        read_bot(folder)


def test_an_oversized_file_or_a_pipe_is_refused_unread(tmp_path):
    folder = folder_of(tmp_path / "bot", PLAIN)
    os.truncate(folder / "data/weights.bin", 100 << 30)
    for path in (folder, folder / "data/weights.bin"):
        with pytest.raises(ArenaError, match="limit is 200 MiB"):
            read_bot(path)
    os.mkfifo(folder / "pipe")
    with pytest.raises(ArenaError, match="special file"):
        read_bot(folder)


@pytest.mark.parametrize(
    ("names", "many"),
    [
        (["ann.py", "bo/bot.py", "cy.zip"], True),
        (["ann/src/main.rs", "bo/Bot.java"], True),
        (["bot.py", "search.py"], False),
        (["src/main.rs", "tests/a.rs"], False),
        (["player.py", "data/weights.bin"], False),
        (["a.py", "b.py", "bot.toml"], False),
    ],
)
def test_a_folder_of_submissions_is_told_from_a_bot(tmp_path, names, many):
    assert holds_many_bots(folder_of(tmp_path, dict.fromkeys(names, b""))) == many


def accepted_or_refused(data, tmp_path):
    try:
        files = read_upload("bot.zip", data).bundle.files()
    except ArenaError:
        return
    write_files(files, tmp_path / "inside")
    assert os.listdir(tmp_path) == ["inside"]
    assert command(files)


@given(st.lists(st.tuples(st.integers(0, 350), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_zip_never_crashes_the_reader(tmp_path_factory, changes):
    data = bytearray(zipped(PLAIN | {"bot.toml": b'name = "x"'}))
    for place, byte in changes:
        data[place % len(data)] = byte
    accepted_or_refused(bytes(data), tmp_path_factory.mktemp("fuzz"))


paths = st.lists(
    st.sampled_from(["..", ".", "", "a", "bot.py", "bot.toml", "C:", "\\", "é", "-x", ".git"]), max_size=4
)
manifests = st.sampled_from(
    [b"", b"run = []", b'run = [""]', b'main = ""', b'language = "go"', b"args = [1.5]", b"\xff"]
)


@given(st.dictionaries(paths.map("/".join).filter(bool), manifests, max_size=4))
def test_odd_paths_and_manifests_never_crash_the_reader(tmp_path_factory, files):
    accepted_or_refused(zipped(files), tmp_path_factory.mktemp("fuzz"))


def test_a_source_file_that_an_editor_saved_as_text_is_still_source():
    assert read_upload("apple.py.TXT", b"pass") == read_upload("apple.py", b"pass")


def test_the_search_for_spare_bots_is_not_slowed_by_repeated_words(tmp_path):
    (tmp_path / "main.py").write_text("input()")
    (tmp_path / "ann.py").write_text("from arena.sdk import run\nrun(print)")
    (tmp_path / "words.py").write_text("arena sdk " * 25_000)
    assert spare_bots(tmp_path) == ["ann.py"]
