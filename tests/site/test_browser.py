"""The site in Chromium."""

import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from arena.reports import leaderboard
from arena.site import publish
from arena.store.contest import Contest, save_contest
from arena.store.workspace import Workspace
from tests.generated import Generator


@pytest.fixture(scope="module")
def kinds(sample):
    """One page of each kind. Board 2 is the sandboxed one, and bot 1 has the hostile name."""
    played = (sample.swiss, sample.knockout, sample.round_robin, sample.running)
    paths = ["index", "leaderboards/2", "bots/2-1", "bots/2-5", "pairings/2-1-4", "rules/battle"]
    paths += ["docs/tutorial", f"pairings/t{sample.round_robin.id}-0-1"]
    paths += [f"tournaments/{tournament.id}" for tournament in (*played, sample.practice)]
    return {path: (sample.site / f"{path}.html").as_uri() for path in paths}


@pytest.fixture(params=["from disk", "under a sub-path"])
def top(request, sample):
    if request.param == "from disk":
        yield sample.site.as_uri()
        return
    handler = partial(SimpleHTTPRequestHandler, directory=sample.workspace.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}/site"
        server.shutdown()


def names(page):
    return page.locator(".ranking tbody tr:visible th a").all_text_contents()


def test_every_kind_of_link_can_be_followed(page, top, sample):
    def follow(selector, heading):
        page.locator(selector).first.click()
        page.wait_for_load_state()
        assert heading in page.locator("h1").text_content()
        assert page.url.startswith(top)

    page.goto(f"{top}/index.html")
    follow("a.button:text-is('Leaderboard')", "Battle Dice")
    follow(".tabs a:not([aria-current])", "Battle Dice")
    assert page.locator(".notice").is_visible()
    follow(".tabs a:not([aria-current])", "Battle Dice")
    follow(".heat td a", f"{sample.hostile} vs. Zoë")
    follow(".games a", sample.hostile)
    follow(".heading a:text-is('Rules')", "Battle Dice")
    page.go_back()
    follow("a[href*='pairings/']", f"{sample.hostile} vs. Zoë")
    follow(".duel a:text-is('Zoë')", "Zoë")
    follow("#opponents td a", " vs. ")
    follow(".eyebrow a", "Battle Dice")
    follow(f"a:has-text('Tournament {sample.knockout.id}')", f"Tournament {sample.knockout.id}")
    follow(".match a:has-text('Games')", " vs. ")
    assert f"played in Tournament {sample.knockout.id}" in page.inner_text("header")
    follow("a:text-is('See all their games')", " vs. ")
    page.go_back()
    page.go_back()
    follow(".facts a", "Battle Dice")
    assert page.locator(".prose img").first.evaluate("image => image.naturalWidth") > 0
    follow(".prose a[href*='sdk.html']", "SDK")
    assert page.locator("header nav a[href$='play/battle.html#write']").inner_text() == "Write a bot"
    follow("header a:text-is('Guides')", "")
    assert "/docs/" in page.url
    follow(".brand", "Luck")


@pytest.mark.parametrize(("width", "scheme"), [(375, "dark"), (1440, "light")])
def test_pages_fit_and_axe_finds_nothing_serious(new_page, axe, kinds, width, scheme):
    page = new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    for path, url in kinds.items():
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        if path.startswith("bots/"):
            assert page.locator("#opponents").evaluate("t => t.offsetWidth <= t.parentNode.clientWidth")
        # axe cannot judge the contrast of text over a gradient, so it is shown the plain colour beneath.
        page.add_style_tag(content="* { background-image: none !important }")
        assert axe(page) == [], path
        if path == "leaderboards/2":
            page.get_by_role("switch").check()
            assert page.evaluate("document.documentElement.scrollWidth") <= width and axe(page) == []


def test_a_hostile_name_stays_text(page, sample, kinds):
    for path, url in kinds.items():
        if not path.startswith(("rules", "docs")) and path != f"tournaments/{sample.practice.id}":
            page.goto(url)
            assert sample.hostile in page.locator("body").text_content(), path
            assert page.locator("[onerror], img[src=x]").count() == 0, path
    page.goto(kinds["bots/2-1"])
    assert page.title().startswith(sample.hostile)
    page.goto(kinds["leaderboards/2"])
    assert page.locator(".heat td[title]").first.get_attribute("title").startswith(sample.hostile)


def test_sorting_and_search_by_keyboard(page, sample, kinds):
    page.goto(kinds["leaderboards/2"])
    ranked = names(page)
    assert ranked == [sample.hostile, "Zoë", "flaky", "W" * 64, "ada", "newcomer"]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # skips the menu
    page.keyboard.press("Tab")
    page.keyboard.type("ZOE")
    assert names(page) == ["Zoë"] and page.get_by_role("status").text_content() == "1 of 6 match."
    page.get_by_role("searchbox").fill("th")  # which is in "python", and in no name
    assert names(page) == []
    page.get_by_role("searchbox").fill("Python")
    assert "newcomer" in names(page) and "ada" not in names(page)
    page.get_by_role("searchbox").clear()

    def sort_by(column):
        page.get_by_role("button", name=column).press("Enter")
        return names(page)

    assert sort_by("Bot")[1:] == ["ada", "flaky", "newcomer", "W" * 64, "Zoë"]
    assert sort_by("Forfeits")[0] == "flaky"
    assert sort_by("Rating") == ranked
    assert sort_by("Rating") == [*reversed(ranked[:-1]), "newcomer"]
    assert page.locator("#ranking [aria-sort=ascending]").text_content() == "Rating"


def test_back_finds_the_list_as_it_was_left(page, top):
    page.goto(f"{top}/leaderboards/2.html")
    page.get_by_role("button", name="Bot").click()
    page.get_by_role("switch").check()  # which keeps the order
    page.get_by_role("searchbox").fill("A")
    found = names(page)
    assert found.index("ada") < found.index("flaky") and "W" * 64 not in found
    page.locator(".ranking a:visible").last.click()
    page.wait_for_url("**/bots/*")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("A")
    assert names(page) == found and page.locator("#ranking-without-luck").is_visible()
    assert page.get_by_role("switch").is_checked()


def test_search_does_not_mind_the_shapes_of_quotes_and_dashes(page, workspace):
    generator = Generator(workspace, options={"hq": 1}, quick=True)
    generator.tournament([generator.bot(name) for name in ("O'Brien-2", "D’Arcy Straße")], games=1)
    publish(workspace)
    page.goto((workspace.site / "leaderboards/1.html").as_uri())
    for typed, name in {"o’brien–2": "O'Brien-2", "d'arcy\xa0 STRASSE": "D’Arcy Straße"}.items():
        page.get_by_role("searchbox").fill(typed)
        assert names(page) == [name]


def test_the_switch_shows_the_ratings_without_luck(page, sample, kinds):
    page.goto(kinds["leaderboards/2"])
    rated = leaderboard.read(sample.workspace, "battle", 2).rows[:5]
    shown = []
    for placings in ([row.placing for row in rated], [row.without_luck for row in rated]):
        shown.append(page.locator(".ranking:visible td b").all_inner_texts())
        assert shown[-1] == [f"{one.mu:.2f}" for one in sorted(placings, key=lambda one: one.rank)]
        page.get_by_role("switch", name="Without luck").press("Space")
    assert shown[0] != shown[1] and page.locator("#ranking").is_visible()
    page.goto(kinds["bots/2-1"])
    assert all(
        f"{one.mu:.2f} and rank {one.rank}" in page.inner_text("#luck")
        for one in (rated[0].placing, rated[0].without_luck)
    )


def test_a_replay_leads_back_to_the_page_that_offered_it(page, top):
    for path in ("index.html", "bots/2-1.html"):
        page.goto(f"{top}/{path}")
        page.locator("a[href*='replays/']").first.click()
        page.locator("#board svg").wait_for()
        assert "?" not in page.url
        page.reload()
        page.get_by_role("link", name="Back", exact=True).click()
        page.wait_for_url(f"{top}/{path}")


def test_on_a_phone_the_ranking_starts_on_the_first_screen_and_its_csv_has_a_name(phone, kinds):
    phone.goto(kinds["leaderboards/2"])
    first = phone.locator("#ranking tbody tr").first.bounding_box()
    assert first["y"] < 480
    with phone.expect_download() as download:
        phone.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "battle-leaderboard-2.csv"


def test_intervals_are_drawn_where_they_lie(page, kinds):
    page.goto(kinds["leaderboards/2"])
    ticks = [(float(t.text_content()), t.bounding_box()) for t in page.locator("#ranking .axis text").all()]
    (low, left), (high, right) = (
        (value, box["x"] + box["width"] / 2) for value, box in (ticks[0], ticks[-1])
    )
    bars = page.locator("#ranking .range").all()
    assert len(bars) == 5
    for bar in bars:
        ends = bar.locator("line:not(.tick)").evaluate(
            "line => [line.x1, line.x2].map(x => x.baseVal.value + line.parentNode.getBoundingClientRect().x)"
        )
        drawn = [low + (high - low) * (x - left) / (right - left) for x in ends]
        assert drawn == pytest.approx(
            list(map(float, bar.get_attribute("aria-label").split()[2::2])), abs=0.1
        )


def test_pages_are_whole_without_javascript(new_page, kinds):
    page = new_page(java_script_enabled=False)
    page.goto(kinds["leaderboards/2"])
    assert len(names(page)) == 6 and page.locator(".range").first.is_visible()
    assert page.locator("input:visible, button").count() == 0  # no control that would do nothing
    page.goto(kinds["bots/2-1"])
    assert page.locator(".chart circle:visible").count() == 3


def test_a_large_fields_heat_map_is_a_picture(page, tmp_path):
    workspace = Workspace(tmp_path)
    generator = Generator(workspace, options={"hq": 1}, quick=True)
    entered = [generator.bot("champion"), *(generator.bot(f"bot {n}", crashes=1) for n in range(14))]
    generator.tournament(entered, format="gauntlet", games=2)
    publish(workspace)
    workspace.close()
    page.goto((workspace.site / "leaderboards/1.html").as_uri())
    size, won, lost, unplayed = page.locator(".maps img").evaluate("""image => {
        const canvas = new OffscreenCanvas(15, 15).getContext("2d");
        canvas.drawImage(image, 0, 0);
        const pixel = (x, y) => [...canvas.getImageData(x, y, 1, 1).data];
        return [image.naturalWidth, pixel(14, 0), pixel(0, 14), pixel(13, 14)];
    }""")
    assert size == 15 and won[1] > won[0] and lost[0] > lost[1] and unplayed[3] == 0


def test_after_a_swiss_every_bot_has_a_win_and_a_loss_and_a_match_without_games_says_why(page, workspace):
    generator = Generator(workspace, options={"hq": 1}, quick=True)
    generator.tournament(generator.bots(20), format="swiss", games=8)
    publish(workspace)
    rows = leaderboard.read(workspace, "battle").rows
    for row in rows:
        text = (workspace.site / f"bots/1-{row.version.bot_id}.html").read_text()
        assert ("Wins to watch" in text) == bool(row.placing.score.wins)
        assert ("Losses to learn from" in text) == bool(row.placing.score.losses)
    page.goto((workspace.site / "tournaments/1.html").as_uri())
    assert page.locator(".match").count() > page.locator(".match .pairing").count()
    expect(page.locator(".unlinked")).to_contain_text("Only the 32 pairings of the best-placed bots")


def test_a_copy_of_a_contest_leads_a_stranger_to_a_starter_and_to_the_organiser(page, arena):
    (arena.folder / "results").mkdir()
    with closing(Workspace(arena.folder / "results")) as workspace:
        save_contest(
            workspace, Contest(title="Cup", games={"battle": Generator(workspace).conditions}, deadline=None)
        )
    arena.write(
        "about.md", "**Welcome** <img src=x> ![a](https://example.org/a.png) [b](javascript:alert(1))"
    )
    arena("publish", "--title", "<i>League", "--about", "about.md", "--contact", "<b>Al, al@example.org")
    arena("publish", "--hand-in", "https://example.org/cup", "--download", "https://example.org/arena.zip")
    assert "Shorten it to 100" in arena("publish", "--title", "x" * 101, status=1).stderr
    arena("publish", "--to", "copy")
    page.goto((arena.folder / "copy/index.html").as_uri())
    assert page.title() == "<i>League" and page.inner_text("#about strong") == "Welcome"
    assert "<img src=x>" in page.inner_text("#about") and "<b>Al" in page.inner_text("footer")
    assert page.locator("#about img, [href^=javascript]").count() == 0
    page.get_by_role("link", name="Download a starter").click()
    expect(page.locator("main a[href='https://example.org/cup']")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Python").click()
    assert "battle-python-starter/README.md" in ZipFile(download.value.path()).namelist()
    page.get_by_role("link", name="Guides").first.click()
    expect(page.locator("#get-the-arena a[href='https://example.org/arena.zip']")).to_be_visible()
    expect(page.locator("#get-the-arena a[href='mailto:al@example.org']")).to_be_visible()
    arena("publish", "--title", "")
    page.goto((arena.folder / "results/site/index.html").as_uri())
    assert page.title() == "Cup"
