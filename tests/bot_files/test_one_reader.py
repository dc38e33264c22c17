"""The same bytes give the same bot, or the same refusal, whichever way they come in."""

import pytest

from arena.bots import read_bot, read_upload
from arena.bots.platforms import compiled_for
from arena.bots.recipes import recipes
from arena.classroom.download import read_download
from arena.errors import ArenaError
from arena.games import find_game
from arena.play.starters import STARTER_LANGUAGES, starter_files
from tests.downloads import SYSTEMS, Student, save, starter, tarred, work, zipped
from tests.projects import NODE, c, java, notebook

HELPED = {"main.py": "import helper\n" + work(2), "helper.py": "X = 2\n"}
STARTER = starter_files("python", find_game("battle"))
MODEL = zipped({"data": "{}", "policy.pth": "1"})
JAVA = starter("java")
BUILT_IN_PLACE = HELPED | {"CMakeLists.txt": "project(bot)", "CMakeCache.txt": "made by `cmake .`"}


def nested(files, depth):
    return nested({"inner.zip": zipped(files)}, depth - 1) if depth else files


# By name: what is handed in, the end of the command that starts the bot, and the files that are stored.
ACCEPTED = {
    "a zip in a zip": (nested(HELPED, 1), "./main.py", HELPED),
    "a tarball three zips deep": (nested({"a.tgz": tarred(HELPED)}, 2), "./main.py", HELPED),
    "reports beside a zip": (
        {"hw.zip": zipped(HELPED), "report.docx": "", "README.md": ""},
        "./main.py",
        HELPED,
    ),
    "a project that CMake was run in": (
        {f"hw/{path}": text for path, text in (BUILT_IN_PLACE | {"out/CMakeCache.txt": ""}).items()},
        "./main.py",
        BUILT_IN_PLACE,
    ),
    "a report among the code": (HELPED | {"docs/report.pdf": "%PDF"}, "./main.py", HELPED),
    "the same zip twice": ({"a.zip": zipped(HELPED), "b.zip": zipped(HELPED)}, "./main.py", HELPED),
    "a zip of the files beside it": (HELPED | {"copy.zip": zipped(HELPED)}, "./main.py", HELPED),
    "a helper beside the zip": (
        {"hw.zip": zipped({"hw/main.py": HELPED["main.py"]}), "helper.py": HELPED["helper.py"]},
        "./main.py",
        HELPED,
    ),
    "a helper in a zip": (
        {"main.py": HELPED["main.py"], "more.zip": zipped({"helper.py": HELPED["helper.py"]})},
        "./main.py",
        HELPED,
    ),
    "data in a zip": (
        {"bot.py": "open('data/w.txt')", "data.zip": zipped({"data/w.txt": "1"})},
        "./bot.py",
        ["bot.py", "data/w.txt"],
    ),
    "a zip that the code opens": (
        {"bot.py": "open('book.zip').read('a.txt')", "book.zip": zipped({"a.txt": ""})},
        "./bot.py",
        ["bot.py", "book.zip"],
    ),
    "models that a library opens": (
        {"bot.py": "import rl; data = rl.load('early')", "early.zip": MODEL, "late.zip": MODEL},
        "./bot.py",
        ["bot.py", "early.zip", "late.zip"],
    ),
    "data beside an executable": ({"hog": b"\x7fELF", "book.zip": MODEL}, "./hog", ["hog", "book.zip"]),
    "data beside another language": (
        {"bot.toml": 'run = "perl bot.pl"', "bot.pl": "", "book.zip": MODEL},
        "bot.pl",
        ["bot.toml", "bot.pl", "book.zip"],
    ),
    "a damaged zip beside the bot": (HELPED | {"old.zip": "?"}, "./main.py", [*HELPED, "old.zip"]),
    "the starter beside mybot.py": (
        STARTER | {"mybot.py": work(1)},
        "./mybot.py",
        ["mybot.py", "bot.toml", "README.md"],
    ),
    "the starter beside main.py": (starter() | HELPED, "./main.py", [*HELPED, "bot.py"]),
    "the starter beside a zip": (
        STARTER | {"hw.zip": zipped({"bot.py": work(1), "bot.toml": ""})},
        "./bot.py",
        ["bot.py", "bot.toml"],
    ),
    "the starter in a zip of its own": (
        {"hw.zip": zipped(HELPED), "starter.zip": zipped(STARTER)},
        "./main.py",
        [*HELPED, "starter.zip"],
    ),
    "the Java starter beside a copy": (
        JAVA | {"Mine.java": JAVA["Bot.java"].replace(b"class Bot", b"class Mine")},
        "Mine",
        ["Json.java", "Mine.java"],
    ),
    "bot.toml that chooses": (
        starter() | {"mine.py": "from bot import decide", "bot.toml": 'main = "mine.py"'},
        "./mine.py",
        ["bot.py", "mine.py", "bot.toml"],
    ),
    "an IDE's sample script": ({"main.py": "print('Hi')", "bot.py": work(1)}, "./bot.py", ["bot.py"]),
    "a decomposed accent": ({"bot.py": work(1), "e\u0301.txt": ""}, "./bot.py", ["bot.py", "\xe9.txt"]),
    "a script saved as text": ({"bot.py.txt": work(1), "report.pdf": ""}, "./bot.py", ["bot.py"]),
    "bot.toml saved as text": (
        {"bot.toml.txt": 'main = "b.py"', "bot.py": work(1), "b.py": work(2)},
        "./b.py",
        ["bot.toml", "bot.py", "b.py"],
    ),
    "notes beside the bot's folder": (
        {"a/bot.toml": 'main = "b.py"', "a/bot.py": work(1), "a/b.py": work(2), "notes.txt": ""},
        "./b.py",
        ["bot.toml", "bot.py", "b.py"],
    ),
    "data beside the bot's folder": (
        {"a/bot.toml": "", "a/bot.py": "open('data/w')", "data/w": ""},
        "./a/bot.py",
        ["a/bot.toml", "a/bot.py", "data/w"],
    ),
    "an entry file in build/": (
        {"bot.toml": 'main = "build/bot.js"', "build/bot.js": "", "bot.ts": ""},
        "./build/bot.js",
        ["bot.toml", "build/bot.js", "bot.ts"],
    ),
    "a package's entry file beside another bot": (
        {"src/hog/main.py": work(1), "src/hog/easy.py": work(2), "requirements.txt": ""},
        "hog.main",
        ["src/hog/main.py", "src/hog/easy.py", "requirements.txt"],
    ),
    "a program beside its protocol's module": (
        {"hog.ts": 'import "./talk";' + NODE, "talk.ts": "type Hello = { ready: true };"},
        "./hog.js",
        ["hog.ts", "talk.ts"],
    ),
    "a notebook and the script made from it": (
        {"hog.py": work(1), "hog.ipynb": notebook(work(1))},
        "./hog.py",
        ["hog.py", "hog.ipynb"],
    ),
}
REFUSED = {
    "two programs in C++": ({"mcts.cpp": c(), "random_agent.cpp": c("// easy")}, "mcts.cpp, random_agent"),
    "two notebooks": ({"v1.ipynb": notebook(work(1)), "v2.ipynb": notebook(work(2))}, "v1.ipynb, v2.ipynb"),
    "two folders": ({"v1/bot.py": work(1), "v2/bot.py": work(2)}, "each of v1/bot.py, v2/bot.py"),
    "an old entry file in a folder": (
        {"Mine.java": java("class Mine"), "old/Bot.java": java("class Bot")},
        "each of Mine.java, old/Bot.java",
    ),
    "a script beside the program that Make builds": (
        {"main.c": c(), "Makefile": "main: main.c", "bot.py": work(1)},
        "each of bot.py, main.c",
    ),
    "two zips": (
        {"hw.zip": zipped(HELPED), "hw_old.zip": zipped({"bot.py": work(0)})},
        "a bot in each of hw.zip, hw_old.zip",
    ),
    "an entry file beside a zip": ({"hw.zip": zipped(HELPED), "bot.py": work(0)}, "each of hw.zip, bot.py"),
    "another bot beside a zip": ({"hw.zip": zipped(HELPED), "mine.py": work(0)}, "each of hw.zip, mine.py"),
    "a zip of another bot with no entry file": (
        {"mine.py": work(1), "hw.zip": zipped({"other.py": work(0)})},
        "each of hw.zip, mine.py",
    ),
    "a zip of an older version": (
        HELPED | {"copy.zip": zipped({"main.py": work(0)})},
        "two different files called main.py",
    ),
    "the starter beside a script that imports it": (
        STARTER | {"mine.py": "from bot import decide\n" + work(1)},
        "not clear whether it or mine.py",
    ),
    "the starter beside what may be no bot": (
        STARTER | {"a.py": "def broken(:"},
        "not clear whether it or a.py",
    ),
    "the starter beside two bots": (STARTER | {"a.py": work(1), "b.py": work(2)}, "not clear which file"),
    "only a report": ({"hw.zip": zipped({"report.pdf": "%PDF"})}, "only report.pdf"),
    "endless zips": (nested(HELPED, 9), "too many packages inside each other"),
}


def every_way(tmp_path, files):
    """Return a function for each way in, which reads those files: loose, and packed in a zip."""
    package = zipped(files)
    ways = {
        "a folder": lambda: read_bot(save(tmp_path / "mine", files)),
        "a zip": lambda: read_bot(save(tmp_path / "mine.zip", files)),
        "an upload": lambda: read_upload("mine.zip", package),
    }
    for system, download in SYSTEMS.items():
        for form, sent in [("loose", files), ("zipped", {"mine.zip": package})]:
            if system == "canvas" and "/" in "".join(sent):
                continue  # Canvas takes no folders
            students = [Student("A One", "4101", sent), Student("B Two", "4102", {"bot.py": work(9)})]
            path = save(tmp_path / system / f"{form}.zip", download(students))
            ways[f"{system}, {form}"] = read_download(path).hand_ins[0].read
    return ways


@pytest.mark.parametrize(("files", "start", "stored"), ACCEPTED.values(), ids=ACCEPTED)
def test_every_way_in_gives_the_same_bot(tmp_path, files, start, stored):
    bundles = {way: read().bundle for way, read in every_way(tmp_path, files).items()}
    first = bundles["a folder"]
    assert [way for way, bundle in bundles.items() if bundle.digest != first.digest] == []
    assert first.files().keys() == set(stored)
    assert recipes(first.files()).ranked[0].runs[0][-1] == start


@pytest.mark.parametrize(("files", "words"), REFUSED.values(), ids=REFUSED)
def test_every_way_in_stops_where_the_bot_is_not_clear(tmp_path, files, words):
    for read in every_way(tmp_path, files).values():
        with pytest.raises(ArenaError, match=words):
            read()


@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_a_starter_is_a_bot_alone_and_is_passed_over_beside_work(language):
    def read(files):
        return read_upload("a.zip", zipped(files)).bundle.files()

    files = starter_files(language, find_game("battle"))
    assert read(files) == files
    assert read(files | {"mine.py": work(1)}).keys() == {"mine.py", "bot.toml", "README.md"}
    both = {f"starter/{name}": it for name, it in files.items()} | {f"a/{n}": it for n, it in HELPED.items()}
    assert read(both).keys() == HELPED.keys()
    tuned = HELPED | {"bot.toml": "[params]\nwidth = 9\n"}
    assert read(files | {"hw.zip": zipped(tuned)})["bot.toml"] == tuned["bot.toml"].encode()


@pytest.mark.parametrize("name", ["class", "class.zip"])
def test_a_students_folder_that_cmake_was_run_in_is_a_hand_in(tmp_path, name):
    files = {f"ann/{path}": text for path, text in BUILT_IN_PLACE.items()} | {"bob/bot.py": work(9)}
    download = read_download(save(tmp_path / name, files | {"build/CMakeCache.txt": "", "build/a.c": ""}))
    assert [hand_in.name for hand_in in download.hand_ins] == ["ann", "bob"]


def test_a_starter_stays_when_only_its_helper_has_changed():
    files = starter("rust")
    files["json.rs"] += b"// legal"
    assert read_upload("a.zip", zipped(files)).bundle.files() == files


@pytest.mark.parametrize("encoding", ["cp866", "utf-8"])
def test_a_zip_whose_names_have_no_stated_encoding(encoding):
    raw = "веса нейронной сети".encode(encoding)
    data = zipped({"bot.py": work(1), f"{'W' * len(raw)}_v2.txt": "1"}).replace(b"W" * len(raw), raw)
    assert "веса нейронной сети_v2.txt" in read_upload("a.zip", data).bundle.files()


def test_the_icon_of_a_macos_folder_is_left_out(tmp_path):
    files = {"bot.py": work(1), "Icon\r": ""}
    for bot in (read_upload("a.zip", zipped(files)), read_bot(save(tmp_path / "a", files))):
        assert bot.bundle.files().keys() == {"bot.py"}


def test_a_java_class_is_not_taken_for_a_macos_program():
    assert compiled_for(b"\xca\xfe\xba\xbe\0\0\0\x41") is None
    assert compiled_for(b"\xca\xfe\xba\xbe\0\0\0\x02") == "macOS"


def test_main_settles_which_of_two_bots_is_meant():
    def best_recipe(main, files):
        bot = read_upload("a.zip", zipped(files | {"bot.toml": f'main = "{main}"'}))
        return next(one for one in recipes(bot.bundle.files()).ranked if one.system != "entry file")

    made = best_recipe("mcts.c", {"mcts.c": c(), "agent.c": c("//"), "Makefile": "", "bot.py": work(1)})
    assert (made.runs, made.preferred_names) == ([["{executable}"]], ("mcts",))
    copies = {f"Hog ({n}).java": java(f"/* {n} */ public class Hog") for n in (1, 2)}
    assert b"/* 1 */" in best_recipe("Hog (1).java", copies).changes["Hog.java"]
