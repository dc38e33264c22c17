import stat

from arena.bots.house import house_bots
from arena.classroom.similarity import write_report
from tests.classroom.test_similarity import GAME, disguised, own_code


def test_the_report_shows_passages_side_by_side_and_text_as_text(tmp_path, new_page, axe):
    hostile = "</pre><script>alert(1)</script>{{ 7 * 7 }}"
    code = own_code(1).replace("\n", f"  # {hostile}\n", 2)
    sources = {1: {"<img src=x>.py": code.encode()}, 2: {"bot.py": disguised(own_code(1)).encode()}}
    sources[3] = {"bot.py": house_bots(GAME)["greedy"].read_bytes()}
    sources[4] = {"bot.sh": b"echo"}
    path = tmp_path / "similar.html"
    write_report(sources, {1: hostile, 2: "Two\udc80", 3: "Three", 4: "Four", 5: "Five"}, GAME, {}, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    page = new_page()
    page.goto(path.as_uri())
    assert "not proof" in page.inner_text(".notice")
    assert page.inner_text("#pair-1 h2") == f"{hostile} and Two\\udc80"
    assert page.inner_text("#unread").endswith("could be read: Four; Five.")
    assert page.locator("script, img, link").count() == 0
    left, right = page.locator("pre").all()
    assert left.locator("span").all_inner_texts() == code.splitlines()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert axe(page) == []
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
