"""A contest's upload page, in Chromium."""

from contextlib import closing

from tests.bots import bot
from tests.served import ServedContest


def test_from_the_upload_page_to_a_rating(arena, new_page, axe):
    with closing(ServedContest(arena)) as contest:
        token, page = contest.token("Ann"), new_page(viewport={"width": 375, "height": 800})
        page.set_default_timeout(120_000)
        page.goto(contest.url)
        page.locator("header a[href='upload']").click()
        page.get_by_label("Token").fill(token)

        def submit(source, outcome):
            page.get_by_label("File").set_input_files(arena.write("apple.py", source))
            page.get_by_role("button", name="Submit bot").click()
            page.locator(f"#answer.{outcome}").wait_for()
            return page.locator("#answer").inner_text()

        assert "<img src=x onerror=alert(1)>" in submit("exit('<img src=x onerror=alert(1)>')", "failed")
        assert "Stored as apple@1" in submit(bot(), "passed")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.add_style_tag(content="* { background-image: none !important }")
        assert axe(page) == []

        contest.await_rating("apple@1")
        page.goto(f"{contest.url}/leaderboards/1.html")
        page.locator("#ranking").get_by_role("link", name="apple").click()
        page.locator("h1:has-text('apple')").wait_for()
        page.close()  # before the server does
