"""The replay viewer, in a real Chromium. Its pages fail a test on a console error or an outside request."""

import re
from itertools import product
from pathlib import Path

import pytest

from arena.analysis.review import review
from arena.games.dinos.board import CLASS, NAMES
from arena.records.saved_game import moments
from arena.site.replay import replay_assets, replay_page
from tests.replays import GAMES, HOSTILE, PIG, WALK, forfeited, played, short, told


@pytest.fixture
def page(phone):
    return phone


def in_words(name, state):
    """What a drawing tells a screen reader of a position. A battle's lines outlast their state."""
    if name == "battle":
        return [f"Seat {seat}: HQ {hq}," for seat, hq in enumerate(state["hq"])] + [
            f"Seat {seat}: HQ {state['hq'][seat]}, line {', '.join(line)}"
            for seat, line in enumerate(state["lines"])
            if line
        ]
    if name == "diceland":
        held = [[at for at, owner in enumerate(state["owner"]) if owner == seat] for seat in (0, 1)]
        dice = [", ".join(f"{state['pips'][at]} on {at}" for at in own) for own in held]
        return [". ".join(f"Seat {seat}: {dice[seat] or 'no dice on the field'}" for seat in (0, 1))]
    pieces = [(at, letter) for at, letter in enumerate(state["board"]) if letter != "."]
    return [", ".join(f"{NAMES[CLASS[letter]][letter.islower()]} on {at}" for at, letter in pieces)]


@pytest.mark.parametrize("name", GAMES)
def test_every_step_follows_the_rules_to_the_recorded_end(page, watch, name):
    for options in GAMES[name]:
        saved = played(name, options)
        steps, telling = moments(saved)[1], list(told(saved))
        first, *seen, last = watch(page, saved).evaluate(WALK)
        assert (first["says"], last["says"]) == ("The game begins.", saved.result())
        for shown, (step, says) in zip(seen, telling, strict=True):
            assert shown["says"] == says
            assert re.match(rf"#turn={step.turn}\b", shown["link"])
        for shown, step in zip(
            [first, *seen, last], [steps[0], *(step for step, _ in telling), steps[-1]], strict=True
        ):
            assert not shown["broken"]
            assert all(words in shown["words"] for words in in_words(name, step.state))
        winners = page.locator(".player:has(.won:visible) b").all_inner_texts()
        assert winners == ([] if saved.record.winner is None else [saved.names[saved.record.winner]])


def test_a_forfeit_ends_the_replay_and_quotes_no_bot(page, watch):
    for name, turns in product(GAMES, (0, 5)):
        saved = forfeited(short(name), turns)
        assert "private" not in replay_page(saved.seen_by((0,))) + replay_page(saved, "../")
        last = watch(page, saved).evaluate(WALK)[-1]
        assert last["says"] == "ada wins: bob forfeits (crash)."
        assert last["link"].startswith(f"#turn={turns}&")
        assert last["comment"].startswith("bob’s forfeit: private detail")
        assert "bob stopped running." in last["comment"] and last["odds"] == "100%to win0%"


def test_a_game_can_be_watched_as_a_player_saw_it(page, watch):
    saved = short("battle")
    game = moments(saved)[0]
    for seat in (0, 1):
        watch(page, saved).get_by_role("radio", name=saved.names[seat]).check()
        seen = page.evaluate(WALK)[1:-1]
        for shown, (step, says) in zip(seen, told(saved, seat), strict=True):
            assert shown["says"] == says
            if step.state["lines"][1 - seat]:
                assert ("hidden" in shown["words"]) == (None in game.view(step.state, seat)["lines"])
        secret = next(shown for shown in seen if "in secret" in shown["says"])
        assert secret["says"] in page.inner_text("#steps")
        watch(page, saved, secret["link"])
        assert page.inner_text("#caption") == secret["says"]
        listed = page.locator("#steps li").all_inner_texts()
        place = int(page.input_value("#scrub"))
        assert listed[place].startswith(secret["says"]) and set(listed[place + 1 :]) == {"Still to come"}
        assert page.locator("#turning li:visible").count() == 0
        page.get_by_role("radio", name="Spectator").check()
        assert not any(words in page.inner_text("main") for words in ("in secret", "Still to come"))


@pytest.mark.parametrize(
    ("game", "options", "limit"),
    [
        ("battle", {"hq": 100, "max_skirmishes": 2}, "limit of 2 skirmishes"),
        ("battle", {"hq": 1, "dice": 1, "max_skirmishes": 1000}, None),
        ("dinos", {"max_turns": 2}, "limit of moves, which is 2"),
    ],
)
def test_a_game_that_ends_on_a_limit_says_so(phone, watch, game, options, limit):
    *earlier, last_move, _ = watch(phone, played(game, options)).locator("#steps li > a").all_text_contents()
    assert not any("limit" in sentence for sentence in earlier)
    assert limit in last_move if limit else "limit" not in last_move


def test_a_repairs_sentence_and_its_drawing_agree(page, watch):
    watch(page, played("battle", {"hq": 4}, seed=3))
    repairs = page.evaluate("""() => [...document.querySelectorAll("#steps li > a")]
        .filter((link) => link.textContent.includes("repairs"))
        .map((link) => (link.click(), [link.text, document.querySelector(".figure.pop").textContent]))""")
    assert {"all that its HQ lacked" in says for says, _ in repairs} == {True, False}
    assert all(re.search(rf"repairs {drawn.removeprefix('+')} point", says) for says, drawn in repairs)


def test_arrows_step_on_after_a_view_or_a_speed_is_chosen(page, watch):
    watch(page, short("battle")).get_by_role("radio", name="ada").check()
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    page.locator("#speed").press("ArrowRight")
    assert page.get_attribute("#link", "href").endswith("&view=0")
    assert (page.input_value("#scrub"), page.input_value("#speed")) == ("2", "1")
    page.get_by_role("radio", name="ada").press("ArrowDown")  # the keyboard can still choose
    assert page.get_by_role("radio", name="bob").is_checked() and page.input_value("#scrub") == "2"


@pytest.mark.parametrize("name", GAMES)
def test_a_phone_shows_the_board_and_its_sentence_together(page, watch, name):
    watch(page, short(name))
    for width, height in ((360, 560), (667, 360)):
        page.set_viewport_size({"width": width, "height": height})
        page.locator("#steps li > a").nth(6).click()  # from far down the page
        page.get_by_role("button", name="Step forward").click()
        boxes = [page.locator(part).bounding_box() for part in ("#board svg", "#caption", "#graph", "#next")]
        assert all(box["y"] >= 0 and box["y"] + box["height"] <= height for box in boxes)
        assert boxes[0]["height"] > 200 and page.evaluate("document.documentElement.scrollWidth") == width


def test_a_page_stores_only_what_changed():
    page = replay_page(played("dinos", {"max_turns": 30}), "")
    assert page.count('"hands":') == 1 + 22  # at the start, and after each placing


def test_a_game_that_hides_nothing_offers_no_views():
    assert "Watch as" in replay_page(short("battle"))
    assert "Watch as" not in replay_page(short("diceland"))


def test_buttons_keys_slider_and_list_move_through_the_game(page, watch):
    watch(page, short("diceland"))
    last = page.locator("#steps li").count() - 1

    def place():
        at = int(page.input_value("#scrub"))
        assert page.inner_text("#caption") == page.locator("#steps li > a").nth(at).inner_text()
        assert page.inner_text("#caption") == page.inner_text("[aria-current=step]")
        return at

    keys = {"ArrowRight": 1, "Shift+ArrowRight": 11, "ArrowLeft": 10, "End": last, "Home": 0}
    for key, expected in keys.items():
        page.keyboard.press(key)
        assert place() == expected
    for label, expected in {
        "Last step": last,
        "Step back": last - 1,
        "First step": 0,
        "Step forward": 1,
    }.items():
        page.get_by_role("button", name=label).click()
        assert place() == expected
    page.fill("#scrub", "20")
    page.keyboard.press("ArrowRight")  # the slider has the focus, and must not take a step of its own too
    assert place() == 21
    page.locator("#steps li > a").nth(7).click()
    page.keyboard.press("ArrowDown")
    assert place() == 8
    assert page.locator("#steps a:focus").get_attribute("aria-current") == "step"
    assert page.locator("#steps li > a:not([tabindex='-1'])").count() == 1


def test_play_keeps_its_speed_pauses_and_stops_at_the_end(page, watch, monkeypatch):
    monkeypatch.setattr("arena.site.replay.review", lambda *_: None)  # as it lingers on a comment
    page.clock.install(time=0)
    page.clock.pause_at(1)
    saved = forfeited(short("diceland"), 12).seen_by()
    watch(page, saved).keyboard.press(" ")
    page.clock.run_for(2900)
    assert (page.input_value("#scrub"), page.inner_text("#play")) == ("3", "Pause")
    page.select_option("#speed", "4")
    page.clock.run_for(1450)
    page.click("#play")
    page.clock.run_for(5000)
    assert (page.input_value("#scrub"), page.inner_text("#play")) == ("7", "Play")
    assert page.evaluate("location.hash") == "#turn=5"
    page.click("#play")
    page.clock.run_for(5000)
    assert (page.inner_text("#caption"), page.inner_text("#play")) == (saved.result(), "Play")


def test_an_address_opens_its_step_and_a_bad_one_does_no_harm(page, watch):
    saved = short("dinos")
    seen = watch(page, saved).evaluate(WALK)
    assert len({shown["link"] for shown in seen}) == len(seen)
    addresses = {shown["link"]: shown for shown in (seen[1], seen[40], seen[-1])}
    addresses |= {"#turn=99999": seen[-1], "#turn=-3&step=x&view=7": seen[0], "#%": seen[0]}
    for address, shown in addresses.items():
        page.evaluate(
            "to => new Promise(done => { onhashchange = () => done(); location.hash = to })", address
        )
        assert (page.inner_text("#caption"), page.get_attribute("#link", "href")) == (
            shown["says"],
            shown["link"],
        )


def test_a_hostile_name_stays_text(page, watch):
    watch(page, short("battle", names=(HOSTILE, "bob")), "#turn=1&view=1")
    assert page.title().startswith(HOSTILE)
    for part in ("h1", ".player.seat0", "#views", "#steps"):
        assert HOSTILE in page.inner_text(part)
    assert any(
        f"{HOSTILE} throws a line in secret." == shown for shown in page.locator("#steps a").all_inner_texts()
    )
    assert page.locator("img").count() == 0


def test_pages_of_a_site_share_its_assets_and_link_back(page, tmp_path):
    files = replay_assets() | {"index.html": "<title>home</title>", "there.html": "<title>there</title>"}
    for name in GAMES:
        files[f"replays/{name}.html"] = replay_page(short(name), "../", (HOSTILE, "../there.html"))
        assert not re.search("<style>|<script>", files[f"replays/{name}.html"])
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    for name in GAMES:
        page.goto((tmp_path / f"replays/{name}.html").as_uri())
        assert page.locator(f"#board svg.{name}").is_visible()
    page.get_by_role("link", name=HOSTILE).click()
    assert page.title() == "there"
    page.go_back()
    page.get_by_role("link", name="Dice Arena").click()
    assert page.title() == "home"


def test_a_game_with_no_drawing_is_laid_out_by_seat(page, watch, install, axe):
    saved = played(install(PIG["Pig"]), {"goal": 20})
    scores, winner = moments(saved)[1][-1].state["scores"], saved.record.winner
    seen = watch(page, saved).evaluate(WALK)
    assert seen[-1]["says"] == saved.result() and not any(step["broken"] for step in seen)
    assert [int(page.inner_text(f".plain > .seat{seat} dd")) for seat in (0, 1)] == scores
    assert page.locator("#board mark").count() == 0
    page.click("#back")  # to the winning throw
    assert page.locator(f".plain > .seat{winner} mark").first.inner_text() == str(scores[winner])
    assert page.locator(f".plain > .seat{winner} .die").count() == 1
    assert page.locator(f".plain > .seat{1 - winner} mark").count() == 0
    assert axe(page) == []


def test_a_wide_picture_shrinks_to_fit_a_phone(page, watch, install):
    class Wide(PIG["Pig"]):
        def picture(self, view):
            return "#" * 50

    watch(page, played(install(Wide), {"goal": 2}))
    assert page.locator(".plain").evaluate("board => board.scrollWidth === board.clientWidth")


def test_a_move_with_no_event_still_has_its_step(page, watch, install):
    class Mute(PIG["Pig"]):
        def apply(self, state, action):
            return {**state, "phase": "over", "to_move": None}, []

    saved = played(install(Mute))
    mover = saved.names[moments(saved)[1][-1].seat]
    assert watch(page, saved, "#turn=1").inner_text("#caption") == f"{mover} makes a move."


def test_the_drawing_in_the_manual_works(page, watch, install, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/replays.md").read_text(encoding="utf-8")
    script = tmp_path / "draw.js"
    script.write_text(
        "// <!-- <script> </script>\n" + re.search(r"```js\n(.*?)```", manual, re.S)[1], "utf-8-sig"
    )
    saved = played(install(PIG["Pig"], script), {"goal": 20})
    seen = watch(page, saved).evaluate(WALK)
    assert not any(shown["broken"] for shown in seen)
    assert seen[-1]["words"] == "{} to {}".format(*moments(saved)[1][-1].state["scores"])


def test_without_scripts_the_game_is_told_in_words(new_page, watch):
    saved = short("battle")
    page = watch(new_page(java_script_enabled=False), saved)
    text = page.inner_text("main")
    assert all(says in text for _, says in told(saved))
    assert saved.result() in text and "Better: " in text and review(saved, None).verdict() in text
    assert page.locator("button:visible, input:visible").count() == 0


def test_pieces_move_unless_the_reader_asks_for_stillness(page, watch):
    watch(page, short("dinos"), "#turn=3")
    step = "document.getElementById('next').click(), document.getAnimations().length"
    assert page.evaluate(step) == 0
    page.emulate_media(reduced_motion="no-preference")
    assert page.evaluate(step) > 0


def test_it_fits_and_is_accessible_narrow_and_wide_light_and_dark(page, watch, axe):
    for name, width, scheme, turn in (
        ("battle", 375, "light", 3),
        ("battle", 1440, "dark", 99),
        ("diceland", 375, "dark", 3),
        ("dinos", 1440, "light", 99),
    ):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        watch(
            page,
            forfeited(short(name, names=("w" * 40, "bob")), 14),
            f"#turn={turn}",
            site_title="League " * 14,
        )
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator("#board svg").bounding_box()["height"] > 200
        upper, lower = (player.bounding_box() for player in page.locator(".player").all())
        assert upper["x"] == lower["x"] and upper["y"] + 200 < lower["y"]
        assert axe(page) == []
