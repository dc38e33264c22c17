import json
import re
from random import Random

import pytest

from arena.bots.house import house_bots
from arena.classroom import fingerprints
from arena.classroom.similarity import Span, house_copies, read_given, similar_pairs, write_report
from arena.errors import ArenaError
from arena.games import find_game
from arena.play.starters import STARTER_LANGUAGES, main_file
from tests.downloads import save, starter

GAME = find_game("battle")
NAMES = ["gain", "risk", "hand", "pool", "edge", "bank"]
OPENINGS = {
    "python": "def worth(NAMES):",
    "javascript": "function worth(NAMES) {",
    "cpp": "int worth(NAMES) {",
    "rust": "fn worth(NAMES) -> i32 {",
    "java": "class Worth { static int worth(NAMES) {",
    "go": "func worth(NAMES) int {",
}


def own_code(seed, language="python", lines=14):
    """A function that no other seed gives."""
    rng = Random(seed)

    def sum_of(terms):
        return "".join(f"{rng.choice(NAMES)} {rng.choice('+-*/%')} " for _ in range(terms)) + rng.choice(
            NAMES
        )

    shape = "    if {} > {}: {} = {}" if language == "python" else "    if ({} > {}) {{ {} = {}; }}"
    body = [shape.format(sum_of(1), sum_of(0), sum_of(0), sum_of(3)) for _ in range(lines)]
    closing = {"python": "", "java": "}}\n"}.get(language, "}\n")
    return "\n".join([OPENINGS[language].replace("NAMES", ", ".join(NAMES)), *body, closing])


def disguised(code, language="python"):
    for name, other in zip(NAMES, ["a", "best_one", "Total", "x1", "risk_", "q"], strict=True):
        code = re.sub(rf"\b{name}\b", other, code)
    if language == "python":
        code = code.replace("):\n", '):\n    """All my own."""\n').replace(": ", ":  # why\n        ")
    else:
        code = code.replace("{ ", "\n{ // why\n").replace(";", "; /* and\nhow */")
    return code.replace(" + ", "+").replace("    ", "\t").replace("\n", "\r\n")


def on_starter(code, language="python"):
    files, main = starter(language), main_file(language).name
    return files | {main: files[main] + code.encode()}


def found(sources, given=None):
    return [(pair.first, pair.second) for pair in similar_pairs(sources, GAME, given)]


@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_a_disguised_copy_is_found_and_the_shared_starter_is_not(language):
    sources = {n: on_starter(own_code(n, language), language) for n in range(2)}
    sources["copy"] = on_starter(disguised(own_code(1, language), language), language)
    (pair,) = similar_pairs(sources, GAME)
    assert (pair.first, pair.second) == (1, "copy")
    assert pair.share > 0.95


def test_a_notebook_is_compared_by_its_code_cells():
    cells = [
        {"cell_type": "markdown", "source": "Mine"},
        {"cell_type": "code", "source": disguised(own_code(1))},
    ]
    sources = {
        "script": {"bot.py": own_code(1).encode()},
        "notebook": {"Bot.IPYNB": json.dumps({"cells": cells}).encode("utf-16")},
        "broken": {"bot.ipynb": b"{"},
    }
    assert found(sources) == [("script", "notebook")]


def test_pairs_come_most_alike_first_with_their_lines():
    sources = {
        "a": {"bot.py": (own_code(1) + own_code(2, lines=8)).encode()},
        "b": {"bot.py": own_code(3, lines=8).encode(), "my/worth.py": b"\n" * 10 + own_code(1).encode()},
        "c": {"bot.py": own_code(4).encode()},
        "d": {"bot.py": own_code(4).encode()},
    }
    whole, part = similar_pairs(sources, GAME)
    assert (whole.first, whole.second, whole.share) == ("c", "d", 1)
    assert 0.55 < part.share < 0.7
    assert part.passages == [(Span("bot.py", 1, 15), Span("my/worth.py", 11, 25))]


def test_libraries_and_data_are_left_aside():
    files = {
        "vendor/a.py": own_code(1),
        "node_modules/a/index.js": own_code(2, "javascript"),
        "lib/pack/a.py": own_code(3),
        "lib/pack-1.dist-info/RECORD": "pack/a.py,sha256=0,1\n",
        "notes.txt": own_code(4),
        "table.py": f"TABLE = {[Random(n).choice([-1, 1, 'a', 'b']) for n in range(500)]}",
        "json.hpp": own_code(5, "cpp") + " " * fingerprints.LONGEST_FILE,
    }
    files = {path: text.encode() for path, text in files.items()}
    assert found({"a": files, "b": files}) == []
    files["mine.py"] = own_code(6).encode()
    assert found({"a": files, "b": files}) == [("a", "b")]


def test_code_that_many_share_is_one_group_unless_it_was_given_to_all(tmp_path):
    lecture = own_code("lecture", lines=30)
    sources = {n: {"bot.py": (lecture * (n < 8) + own_code(n)).encode()} for n in range(12)}
    sources["copy"] = sources[3]
    pairs = found(sources)
    assert pairs[0] == (3, "copy") and len(pairs) == 8
    assert {key for pair in pairs for key in pair} == {*range(8), "copy"}
    assert write_report(sources, {key: str(key) for key in sources}, GAME, {}, tmp_path / "report.html") == 1
    assert "9 submissions: " in (tmp_path / "report.html").read_text()
    save(tmp_path, {"given/build/lecture.py": lecture})
    assert found(sources, read_given(tmp_path, ["given"])) == [(3, "copy")]
    with pytest.raises(ArenaError, match="no code is there"):
        read_given(tmp_path, ["lecture.py"])


def test_classes_with_little_or_no_code():
    assert found({}) == found({"a": {}}) == []
    assert found({"a": {}, "b": {"a.py": b""}, "c": {"a.go": bytes(range(256))}}) == []
    assert found({name: {"bot.py": own_code(1, lines=1).encode()} for name in "ab"}) == []


def test_text_that_a_lexer_is_slow_on_is_given_up(monkeypatch):
    monkeypatch.setattr(fingerprints, "_MOST_SECONDS", 0.05)
    assert len(fingerprints.fingerprinted({"a.js": b"/* " * 60_000}).prints) < 60_000


def test_a_report_of_no_pairs_says_so(tmp_path):
    write_report({}, {}, GAME, {}, tmp_path / "similar.html")
    assert "No two submissions look alike" in (tmp_path / "similar.html").read_text()


def test_a_copy_of_a_house_bot_is_a_lead_of_its_own(tmp_path):
    renamed = house_bots(GAME)["expert"].read_text().replace("army", "troops")
    texts = {"copier": renamed, "author": own_code(1), "silent": ""}
    sources = {name: {"bot.py": text.encode()} for name, text in texts.items()} | {"starter": starter()}
    copies = house_copies(sources, GAME)
    assert [(key, name, share > 0.9) for key, name, share in copies] == [("copier", "expert", True)]
    assert house_copies(sources, GAME, given={"lecture.py": renamed.encode()}) == []
    write_report(sources, {key: key for key in sources}, GAME, {}, tmp_path / "similar.html")
    assert "<bdi>copier</bdi></td><td>expert" in (tmp_path / "similar.html").read_text()
