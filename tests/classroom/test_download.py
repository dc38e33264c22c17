import tracemalloc
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.bots import bare_name, bot_paths, read_bot
from arena.classroom import download, tree
from arena.classroom.download import is_download, read_download
from arena.errors import ArenaError
from arena.games import find_game
from arena.play.starters import STARTER_LANGUAGES, starter_files
from tests.downloads import (
    SYSTEMS,
    Student,
    blackboard,
    canvas,
    github,
    moodle,
    save,
    starter,
    tarred,
    work,
    zipped,
)

HELPED = {"main.py": "import helper\n" + work(2), "helper.py": "X = 2\n"}
CLASS = [
    Student("Student One", "4101", {"bot.py": work(1), "report.pdf": "%PDF"}),
    Student("Student Two", "4102", HELPED, late=True),
    Student("Student Three", "4103", {"homework.zip": zipped({"homework/main.py": work(3)})}),
    Student("Student Four", "4104", {"my bot.py": work(4)}),
]
FORMS = ["class", "class.zip", "class.tar.gz"]


def files_of(hand_in):
    return {path: content.decode() for path, content in hand_in.read().bundle.files().items()}


def people(path):
    return [(one.name, one.ident) for one in read_download(path).hand_ins]


@pytest.fixture
def handed(tmp_path):
    def only(files, system=moodle):
        (hand_in,) = read_download(save(tmp_path / "a.zip", system([Student("A B", "101", files)]))).hand_ins
        return hand_in

    return only


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_student_has_the_same_bot_however_the_download_is_packed(tmp_path, system):
    files, digests = SYSTEMS[system](CLASS), set()
    wrapped = {f"week 3/{name}": content for name, content in files.items()}
    wrapped |= {f"__MACOSX/week 3/._{name}": "" for name in files} | {".DS_Store": ""}
    for path in [
        save(tmp_path / f"{n}{form}", it) for form in FORMS for n, it in enumerate([files, wrapped])
    ]:
        found = read_download(path)
        assert (found.system, found.ignored) == (system, [])
        assert is_download(path) == (system != "folder" and path.suffix != ".gz")
        digests.add(tuple((one.name, one.ident, one.read().bundle.digest) for one in found.hand_ins))
        for student in CLASS:
            (own,) = [one for one in found.hand_ins if one.ident == student.ident or one.name == student.name]
            assert f"MARK = {student.ident[-1]}" in "".join(files_of(own).values())
            assert own.late == (student.late if system == "canvas" else None)
    assert len(digests) == 1


@pytest.mark.parametrize("options", [{"version": 3}, {"version": 4}, {"folders": False}])
def test_moodle_keeps_namesakes_and_long_names(tmp_path, options):
    names = ["Student Two", "Student Two", "Group A-Student One", "Long " * 20 + "Name", ". Mononym"]
    files = moodle([Student(name, str(n), HELPED) for n, name in enumerate(names)], **options)
    found = read_download(save(tmp_path / "class", files)).hand_ins
    assert {one.ident: one.name for one in found} == {str(n): name for n, name in enumerate(names)}
    assert all(files_of(one) == HELPED for one in found)


def test_moodle_online_text_default_group_and_slash(tmp_path):
    files = {
        "A_1_assignsubmission_file_/bot.py": work(1),
        "A_1_assignsubmission_onlinetext_/onlinetext.html": "<p>See the file.</p>",
        "B_2_assignsubmission_onlinetext_onlinetext.html": "<p>Sorry.</p>",
        "C s/o D_3_assignsubmission_file/bot.py": work(3),
        "Default group_assignsubmission_file/bot.py": work(4),
    }
    path = save(tmp_path / "class.zip", files)
    assert people(path) == [("A", "1"), ("B", "2"), ("C s/o D", "3"), ("Default group", None)]
    first, second, *_ = read_download(path).hand_ins
    assert files_of(first) == {"bot.py": work(1)}
    with pytest.raises(ArenaError, match="no file was handed in"):
        second.read()


def test_canvas_names(tmp_path):
    names = [
        "one_late_101_901_a.py",
        "team_1_102_902_a.py",
        "team_101_107_905_a.py",
        "dated_108_906_20261015_a.py",
        "LATE_anon_aB3x9_903_a.py",
        "late_104_904_1_2_a.py",
    ]
    files = dict.fromkeys([*names, "five_105_text.html", "žák_6_7_a.py"], work(1))
    found = read_download(save(tmp_path / "class", files)).hand_ins
    assert {one.ident: (one.name, one.late) for one in found} == {
        "101": ("one", True),
        "102": ("team_1", False),
        "107": ("team_101", False),
        "108": ("dated", False),
        "anon_aB3x9": ("anon_aB3x9", True),
        "104": ("late", False),
        "105": ("five", False),
        "6": ("žák", False),
    }


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"main-2.py": HELPED["main.py"], "helper.py": "old", "helper-1.py": HELPED["helper.py"]}, HELPED),
        ({"main.py": HELPED["main.py"], "helper-3.py": "old", "helper-1-1.py": HELPED["helper.py"]}, HELPED),
        ({"hw.zip": zipped({"bot.py": work(0)}), "hw-1.zip": zipped(HELPED)}, HELPED),
        ({"hw-1.tar.gz": tarred(HELPED)}, HELPED),
        ({"hw.tar-1.gz": tarred(HELPED)}, HELPED),
        ({"bot-0a1b2c3d-0000-4000-8000-0123456789ab.py": work(1)}, {"bot.py": work(1)}),
        ({"bot.py": "open('w-1.txt')", "w-1-2.txt": "1"}, {"bot.py": "open('w-1.txt')", "w-1.txt": "1"}),
        ({"bot.py": "open(f'w-{n}.txt')", "w-1.txt": "1", "w-2.txt": "2"}, None),
    ],
)
def test_a_file_sent_again_to_canvas_gets_its_name_back(handed, sent, expected):
    assert files_of(handed(sent, canvas)) == (expected or sent)


def test_blackboard_gives_each_attempt_under_the_names_in_its_receipt(tmp_path):
    last = {"main.py": "import kůň\n", "kůň.py": work(2), "notes.txt": "mine"}
    name = "Student (Junior) s/o One"
    files = blackboard([Student(name, "s_one", {"bot.py": work(1)}), Student("Two", "s_two", HELPED)])
    files |= blackboard([Student(name, "s_one", last)], time="2026-03-03-09-00-00")
    for encoding in ("utf-8-sig", "utf-16"):
        saved = {
            n: c.replace("\n", "\r\n").encode(encoding) if n.endswith("0.txt") else c
            for n, c in files.items()
        }
        found = read_download(save(tmp_path / f"{encoding}.zip", saved))
        attempts = [(one.name, one.ident, one.time.day) for one in found.hand_ins]
        assert attempts == [(name, "s_one", 2), (name, "s_one", 3), ("Two", "s_two", 2)]
        assert (files_of(found.hand_ins[1]), found.ignored) == (last, [])


def test_blackboard_without_receipts_and_in_another_language(tmp_path):
    files = {f"Taak_1_{user}_poging_2026-03-02-10-15-00_bot.py": work(user) for user in ("a_b", "ac")}
    assert people(save(tmp_path / "class", files)) == [("a_b", "a_b"), ("ac", "ac")]


def test_a_receipt_cannot_claim_a_classmates_file(tmp_path):
    files = blackboard([Student("A", "a", {}), Student("B", "b", {"bot.py": work(1)})])
    own, theirs, _ = files
    files[own] += f"\tOriginal filename: bot.py\n\tFilename: {theirs}\n"
    with pytest.raises(ArenaError, match="no file"):
        read_download(save(tmp_path / "class", files)).hand_ins[0].read()


def test_github_classroom(tmp_path):
    students = [Student("", login, HELPED | {".gitignore": "*.pyc"}) for login in ("uni-a", "uni-b", "c")]
    logins = [(login, login) for login in ("c", "uni-a", "uni-b")]
    cloned = save(tmp_path / "cli", github(students) | {"dice-bot/bot.py": work(0)})
    assert people(cloned) == people(save(tmp_path / "assistant", github(students, assistant=True))) == logins
    assert read_download(cloned).ignored == [("dice-bot", "It lies beside the download.")]
    renamed = (cloned / "dice-bot-submissions").rename(tmp_path / "renamed")
    save(renamed, {"dice-bot-template/.git/HEAD": "", "dice-bot-template/bot.py": work(0)})
    assert people(renamed) == logins
    assert read_download(renamed).ignored == [("dice-bot-template", "It is not a student's repository.")]
    assert files_of(read_download(renamed).hand_ins[0]) == students[0].files


@pytest.mark.parametrize("form", FORMS)
def test_a_plain_folder_is_read_as_each_bot_would_be(tmp_path, form):
    files = {
        "a.py": work(1),
        "b/main.py": work(2),
        "b/bot.toml": 'name = "a"',
        "b/README.md": "Mine",
        "b/.git/HEAD": "",
        "bot.py": starter()["bot.py"],
        "c.tar.gz": tarred(HELPED),
        "team_1_2_x.py": work(4),
        "results/arena.db": "",
    }
    expected = [
        (path.name if path.is_dir() else bare_name(path.name), None, read_bot(path).bundle.digest)
        for path in bot_paths(save(tmp_path / "reference", files))
    ]
    found = read_download(save(tmp_path / form, files | {"roster.csv": "name"}))
    assert [(one.name, one.ident, one.read().bundle.digest) for one in found.hand_ins] == expected
    assert (found.system, found.ignored) == ("folder", [("roster.csv", "It is not a program.")])


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": work(1), "net_128_256_a.npy": "", "net_256_512_b.npy": ""},
        {"bot.py": work(1), "net_128_256_a.zip": ""},
        {"a_2026_101_bot.py": work(1), "b_2026_101_bot.py": work(2)},
        {"a/.git/HEAD": "", "a/bot.py": work(1), "b/.git/HEAD": "", "b/bot.py": work(2)},
    ],
)
def test_what_only_resembles_a_download_is_not_one(tmp_path, files):
    assert not any(is_download(save(tmp_path / form, files)) for form in FORMS)


@pytest.mark.parametrize("files", [{"a/main.py": work(1), "a/helper.py": ""}, {"a.zip": zipped(HELPED)}])
def test_a_class_of_one_is_not_a_wrapping_folder(tmp_path, files):
    assert people(save(tmp_path / "class", files)) == [("a", None)]


@pytest.mark.parametrize("system", [moodle, canvas, blackboard])
def test_strays_at_the_top_are_nobodys(tmp_path, system):
    path = save(tmp_path / "class", system(CLASS) | {"bot.py": work(0), "starter/bot.py": work(0)})
    found = read_download(path)
    assert is_download(path)
    assert (len(found.hand_ins), [name for name, _ in found.ignored]) == (4, ["bot.py", "starter"])


@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_an_untouched_starter_is_refused(handed, language):
    files = starter_files(language, find_game("battle"))
    saved = {name: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") for name, content in files.items()}
    for alone in (saved, {"starter.zip": zipped(files)}):
        with pytest.raises(ArenaError, match="starter, untouched"):
            handed(alone).read()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"report.pdf": "%PDF"}, "only report.pdf"),
        ({"hw.zip": zipped({"report.pdf": "%PDF"})}, "only report.pdf"),
        ({"hw.zip": "not a zip"}, "hw.zip: The package cannot be read"),
        ({"hw.rar": "Rar!"}, "must be a .zip"),
        (
            {"a.zip": zipped({"bot.py": work(1)}), "b.zip": zipped({"bot.py": work(2)})},
            "each of a.zip, b.zip",
        ),
        ({f"{n}.zip": zipped({}) for n in range(9)}, "over 8 packages"),
        ({"../bot.py": work(1)}, "leaves the bot's folder"),
        ({"hw.zip": zipped({"../bot.py": work(1)})}, "leaves the bot's folder"),
        ({"bot.py": work(1), "bot.toml": "?"}, "bot.toml"),
        ({"bot.py": work(1)} | {f"d/{n}": "" for n in range(10_001)}, "10,000 files"),
    ],
)
def test_a_bad_hand_in_stops_nobody_else(tmp_path, files, cause):
    path = save(tmp_path / "class.zip", moodle([Student("A", "1", files), Student("B", "2", HELPED)]))
    bad, good = read_download(path).hand_ins
    with pytest.raises(ArenaError, match=cause):
        bad.read()
    assert files_of(good) == HELPED


def test_huge_files_and_links_are_not_read(tmp_path):
    names = ["hw.zip", "weights.bin", "report.pdf", "link.py"]
    path = save(tmp_path / "class", moodle([Student("A", str(n), HELPED) for n in range(4)]))
    for folder, name in zip(sorted(path.iterdir()), names, strict=True):
        if name == "link.py":
            (folder / name).symlink_to(save(tmp_path, {"secret.py": ""}) / "secret.py")
            continue
        with (folder / name).open("wb") as file:
            file.truncate(1 << 30)
    package, weights, report, link = read_download(path).hand_ins
    for hand_in, cause in [(package, "limit is 200 MiB"), (weights, "limit is 200 MiB"), (link, "is a link")]:
        with pytest.raises(ArenaError, match=cause):
            hand_in.read()
    assert files_of(report) == HELPED


def test_paths_that_leave_the_download_and_names_that_drive_a_terminal(tmp_path):
    files = {"../a.py": work(1), "/b.py": work(2), "./c\x1b[0m.py": work(3), "d" * 250 + ".py": work(4)}
    found = read_download(save(tmp_path / "class.zip", files))
    assert [one.name for one in found.hand_ins] == ["c\\x1b[0m", "d" * 200]
    assert found.ignored == [(name, "Its path leaves the download.") for name in ("..", "/")]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("cp437", ["Jürgen Müller", "Anna Schäfer", "Björn Köhler"]),
        ("cp850", ["Søren", "João"]),
        ("cp852", ["Dvořák", "Łukasz", "Győző"]),
        ("cp1250", ["Jiří Dvořák", "Kateřina Růžička", "Michal Šťastný"]),
        ("cp866", ["Иван", "Мария"]),
        ("gbk", ["张三", "李四"]),
        ("cp932", ["山田 太郎", "さくら"]),
        ("utf-8", ["Dvořák", "张三"]),
    ],
)
def test_names_in_a_legacy_code_page(tmp_path, page, names):
    found = read_download(legacy_zip(tmp_path, page, names))
    assert {one.name for one in found.hand_ins} == set(names)
    assert {one.name_guessed for one in found.hand_ins} == {page != "utf-8"}


def legacy_zip(tmp_path, page, names):
    """Save a Moodle download whose file names are in that encoding, which the zip does not state."""
    blanks = {name: chr(65 + n) * len(name.encode(page)) + "_1" for n, name in enumerate(names)}
    data = zipped({f"{blanks[name]}{n}_assignsubmission_file/bot.py": "" for n, name in enumerate(names)})
    for name, blank in blanks.items():
        data = data.replace(blank.encode(), name.encode(page) + b"_1")
    return save(tmp_path, {f"{page}.zip": data}) / f"{page}.zip"


def test_a_download_that_is_missing_damaged_or_past_a_limit(tmp_path, monkeypatch):
    files = moodle(CLASS)
    save(tmp_path, {"cut.zip": zipped(files)[:-30], "cut.tgz": tarred(files)[:-30], "a.py": ""})
    for name, cause in [
        ("no", "Check the path"),
        ("a.py", "not a folder"),
        ("cut.zip", "again"),
        ("cut.tgz", "again"),
    ]:
        assert not is_download(tmp_path / name)
        with pytest.raises(ArenaError, match=cause):
            read_download(tmp_path / name)
    limits = [
        (tree, "MOST_MEMBERS", ".zip"),
        (tree, "MOST_MEMBERS", ".tar.gz"),
    ]
    for module, limit, ending in [
        *limits,
        (tree, "MOST_UNPACKED", ".tar.gz"),
        (download, "MOST_HAND_INS", ""),
    ]:
        with monkeypatch.context() as patch, pytest.raises(ArenaError, match="may hold"):
            patch.setattr(module, limit, 3)
            read_download(save(tmp_path / f"class{ending}", files))


@pytest.mark.parametrize("system", [moodle, canvas, blackboard])
def test_nothing_is_unpacked_twice(tmp_path, monkeypatch, system):
    path, opened, real = save(tmp_path / "class.zip", system(CLASS)), Counter(), zipfile.ZipFile.open

    def counting(archive, info, mode="r", **options):
        opened[archive, info.filename] += mode == "r"
        return real(archive, info, mode, **options)

    monkeypatch.setattr(zipfile.ZipFile, "open", counting)
    for hand_in in read_download(path).hand_ins:
        hand_in.read()
    assert max(opened.values()) == 1


@pytest.mark.parametrize("form", FORMS)
def test_threads_read_at_once_and_nothing_is_kept(tmp_path, form):
    size = 200_000
    students = [
        Student("A", str(n), {"bot.py": work(n), "w.txt": f"{n:02}" * (size // 2)}) for n in range(40)
    ]
    path = save(tmp_path / form, moodle(students))
    tracemalloc.start()
    found = read_download(path).hand_ins
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda one: files_of(one) == students[int(one.ident)].files, found))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 10 * size
