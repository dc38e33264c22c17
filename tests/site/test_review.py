"""What a replay explains: the graph, luck and mistakes; and what it shows only to a bot's author."""

import re

import pytest
from msgspec.structs import replace

from arena.analysis.review import review
from arena.analysis.words import cost_in_words, mistake_size
from arena.games import Game
from arena.records.record import LogEntry
from arena.records.remarks import BoardMark, Remark
from arena.site.replay import replay_page
from tests.replays import GAMES, HOSTILE, PIG, WALK, played, short, told


def percent(shown):
    return float(re.match(r"[<>]?(\d+)%", shown["odds"])[1])


@pytest.mark.parametrize("name", GAMES)
def test_each_step_has_its_chance_and_each_mistake_its_better_move(phone, watch, name):
    saved = played(name, {"max_turns": 80} if name == "dinos" else {}, seed=3)
    reviewed = review(saved, None)
    mistakes = {mistake.turn: mistake for mistake in reviewed.mistakes()}
    _, *seen, last = watch(phone, saved).evaluate(WALK)
    assert phone.locator("#graph .mistake").count() == len(mistakes) > 0
    chances = [
        chance for moment, chance in zip(reviewed.moments, reviewed.chances, strict=True) if moment.events
    ]
    assert {sum(map(int, re.findall(r"\d+", shown["odds"]))) for shown in seen} == {100}
    assert list(map(percent, seen)) == pytest.approx([100 * chance for chance in chances], abs=1)
    for shown in seen:
        turn = re.fullmatch(r"#turn=(\d+)", shown["link"])
        mistake = mistakes.pop(int(turn[1]), None) if turn else None
        assert not shown["broken"] and bool(shown["better"]) == ("Better:" in shown["comment"]) == bool(
            mistake
        )
        if mistake:
            view = reviewed.seen_before(mistake)
            chosen, better = (
                reviewed.game.name_action(view, one) for one in (mistake.played, mistake.better)
            )
            who = f"A {mistake_size(mistake.cost)} move by {saved.names[mistake.seat]}"
            moves = f"Played: {chosen}. Better: {better}."
            assert f"{who}. It cost {cost_in_words(mistake)}. {moves}" in shown["comment"]
    assert not mistakes
    assert reviewed.verdict().removeprefix(saved.result()).strip() in last["comment"]


@pytest.mark.parametrize("name", GAMES)
def test_every_kind_of_action_is_named_in_words_and_can_be_drawn(phone, watch, monkeypatch, name):
    """Here every decision is a mistake, and each legal action in turn is the better one."""
    saved = played(name, {"max_turns": 20} if name == "dinos" else {})
    reviewed, decisions, kinds = review(saved, None), [], set()
    for decision in reviewed.decisions:
        view = reviewed.seen_before(decision)
        legal = reviewed.game.legal(view)
        words = [reviewed.game.name_action(view, action) for action in legal]
        assert all(words) and len(set(words)) == len(legal)
        others = [action for action in legal if action != decision.played]
        better = next((action for action in others if tuple(action) not in kinds), others[-1])
        kinds.add(tuple(better))
        decisions.append(replace(decision, better=better, cost=0.1, error=0.01))
    assert len(kinds) == {"battle": 3, "diceland": 5, "dinos": 3}[name]
    monkeypatch.setattr("arena.site.replay.review", lambda *_: reviewed._replace(decisions=decisions))
    seen = watch(phone, saved).evaluate(WALK)
    assert sum(bool(shown["better"]) for shown in seen) == len(decisions)
    assert not any(shown["broken"] for shown in seen)


def test_the_better_move_is_drawn_on_its_square(phone, watch, monkeypatch):
    saved = short("dinos")
    reviewed = review(saved, None)
    [*_, last] = (decision for decision in reviewed.decisions if "to" in decision.played)
    vacant = reviewed.moments[-1].state["board"].index(".", 28)
    wrong = [replace(last, better={"to": vacant}, cost=0.1, error=0.01)]
    monkeypatch.setattr("arena.site.replay.review", lambda *_: reviewed._replace(decisions=wrong))
    watch(phone, saved, f"#turn={last.turn}")
    ring, number = (
        phone.locator(part).bounding_box()
        for part in (".replay-ring circle", f"#board text:text-is('{vacant}')")
    )
    for start, length in (("x", "width"), ("y", "height")):
        assert ring[start] + ring[length] / 2 == pytest.approx(number[start] + number[length] / 2, abs=3)


def test_luck_is_marked_and_named(phone, watch, monkeypatch):
    saved = played("dinos", {"max_turns": 40})
    reviewed = review(saved, None)
    rolls, fights = (
        [
            one
            for one in reviewed.throws
            if [e["type"] for e in reviewed.moments[one.moment].events[:1]] == [kind]
        ]
        for kind in ("roll", "fight")
    )
    ada, bob = ([roll for roll in rolls if roll.seat == seat] for seat in (0, 1))
    first_throw = fights[0]._replace(moment=fights[0].moment - 1, seat=0)
    throws = [
        ada[0]._replace(luck=0.31),
        bob[0]._replace(luck=-0.16),
        ada[1]._replace(luck=0.06),  # ordinary, and not among the largest
        first_throw._replace(luck=-0.1),
        fights[0]._replace(luck=0.11),  # a fight's two throws count as one
    ]
    monkeypatch.setattr("arena.site.replay.review", lambda *_: reviewed._replace(throws=throws))
    assert {mark.get_attribute("title") for mark in watch(phone, saved).locator("#graph .luck").all()} == {
        "Very lucky for ada. The throw gave it 31 points.",
        "Unlucky for bob. The throw cost it 16 points.",
        "Lucky for bob. The throw gave it 21 points.",
    }
    del throws[:2]  # so now it is a turning point
    assert "Good dice for ada.</b> <span>The throw gave it 6.0 points." in replay_page(saved)


def test_the_verdict_and_the_turning_points_take_a_fight_as_one_throw_as_the_graph_does():
    saved = played("dinos", seed=8)
    reviewed = review(saved, None)
    *_, before, first_die, end = (abs(saved.record.winner - chance) for chance in reviewed.chances)
    assert end == 1 and abs(first_die - before) > 0.05
    assert f"won on the last throw, from {before:.0%}." in reviewed.verdict()
    assert reviewed.turning_points()[-1][2:] == (saved.record.winner, pytest.approx(1 - before))
    assert all(reviewed.moments[throw.moment].events for throw in reviewed.turning_points())


def test_the_table_is_the_account_and_the_list_has_both_sides_and_what_is_unexplained(
    phone, watch, monkeypatch
):
    saved = played("diceland")
    real = review(saved, None)
    winner, quiet = saved.record.winner, real.decisions[0]
    costs = [replace(one, cost=0.5 if one.seat == winner else 0.02, error=0.0) for one in real.decisions[1:]]
    fall = next(place for place, moment in enumerate(real.moments) if moment.turn == quiet.turn)
    chances = [0.63 if place < fall else 0.0 for place in range(len(real.chances))]
    reviewed = real._replace(decisions=costs, chances=chances, throws=[])
    monkeypatch.setattr("arena.site.replay.review", lambda *_: reviewed)
    watch(phone, saved)
    *changes, result = (int(cell.replace("−", "-")) for cell in phone.locator("#totals td").all_inner_texts())
    assert sum(changes) == result == 100
    assert [phone.locator(f"#turning .mistake.seat{seat}").count() for seat in (0, 1)] == [2, 2]
    assert "for bob. It gained 63 points" in phone.get_attribute("#graph .shift", "title")


def test_the_graph_is_worked_by_pointer_and_by_keyboard(new_page, watch):
    page = watch(new_page(reduced_motion="reduce"), played("battle"))
    last, box = page.locator("#steps li").count() - 1, page.locator("#graph").bounding_box()
    for place in (last // 4, last - 3):
        page.locator("#graph").click(position={"x": box["width"] * place / last, "y": box["height"] / 2})
        assert abs(int(page.input_value("#scrub")) - place) <= 1
    pins = page.locator("#graph .pin")
    marked = sorted({pin.get_attribute("data-place") for pin in pins.all()}, key=int)
    pins.last.click()
    assert page.input_value("#scrub") == marked[-1]
    for key, place in (("p", marked[-2]), ("Home", "0"), ("n", marked[0]), ("N", marked[1])):
        page.get_by_role("slider", name="graph of win chance").press(key)
        assert page.input_value("#scrub") == place
    assert re.search(r"To win: ada .?\d+%, bob .?\d+%", page.get_attribute("#scrub", "aria-valuetext"))
    turning = page.locator("#turning li").first
    turning.get_by_role("link").click()
    assert turning.locator("p").inner_text() in page.inner_text("#comment")


@pytest.mark.parametrize("seat", [0, 1])
def test_watching_as_a_player_gives_nothing_hidden_away(phone, watch, monkeypatch, seat):
    """Whatever rests on what that seat could not see is changed, and the page must look the same."""
    saved, other = played("battle", {"hq": 3}), 1 - seat
    real = review(saved, None)

    def hidden(state):
        return real.game.view(state, seat) != state

    def secret(decision):
        before = [moment for moment in real.moments if moment.turn < decision.turn][-1]
        return decision.seat == other and hidden(before.state)

    altered = real._replace(
        chances=[
            0.123 if hidden(m.state) else chance for m, chance in zip(real.moments, real.chances, strict=True)
        ],
        throws=[throw._replace(luck=0.4) for throw in real.throws],
        decisions=[replace(d, better={"reroll": []}, cost=0.5) if secret(d) else d for d in real.decisions],
    )
    noted = replace(
        saved,
        record=replace(saved.record, remarks=[Remark(other, 1, "a bluff", marks=[BoardMark("repair")])]),
    )
    pages = {}
    for game, reviewed in ((saved, real), (noted, altered)):
        monkeypatch.setattr("arena.site.replay.review", lambda *_, reviewed=reviewed: reviewed)
        for view in (str(seat), ""):
            pages[reviewed is real, view] = watch(phone, game, f"#view={view}").evaluate(EVERYTHING)
    assert pages[True, str(seat)] == pages[False, str(seat)]
    assert all(one != another for one, another in zip(pages[True, ""], pages[False, ""], strict=True))
    assert f"move by {saved.names[seat]}" in pages[True, str(seat)][0]  # its own mistakes are still told


EVERYTHING = """() => {
  const seen = [], $ = (id) => document.getElementById(id);
  const review = $("review").innerText;
  document.body.hidden = true;
  for (;; $("next").click()) {
    seen.push($("viewer").innerHTML + $("story").innerHTML + review);
    if ($("next").ariaDisabled === "true") return seen;
  }
}"""


def test_a_players_graph_stops_at_the_present(phone, watch):
    watch(phone, short("battle"), "#turn=1&view=0")
    place = int(phone.input_value("#scrub"))
    assert len(phone.get_attribute("#graph polyline", "points").split()) == place + 1


def test_a_game_with_no_drawing_has_its_better_move_in_words(phone, watch, install):
    saved = played(install(PIG["Pig"]), {"goal": 10, "max_turns": 4}, seed=4)  # small enough to solve
    mistake = review(saved, None).mistakes()[0]
    watch(phone, saved, f"#turn={mistake.turn}")
    assert mistake.better == {"hold": False}
    assert "Played: hold. Better: throw again." in phone.inner_text("#comment")


def test_a_game_with_no_evaluator_or_a_broken_one_is_still_replayed(phone, watch, install):
    class Plain(PIG["Pig"]):
        evaluator = Game.evaluator

    class Broken(PIG["Pig"]):
        def evaluator(self, cache=None):
            raise KeyError("weights")

    for game in (Plain, Broken):
        saved = played(install(game), {"goal": 20})
        assert watch(phone, saved).evaluate(WALK)[-1]["says"] == saved.result()
        assert phone.locator("#graph, #review").count() == 0 and phone.locator("#scrub").is_visible()
        assert ("evaluator failed (KeyError)" in phone.inner_text("main")) == (game is Broken)


def test_a_page_by_itself_ends_with_a_way_to_the_rules(phone, watch, axe):
    watch(phone, short("diceland")).keyboard.press("End")
    phone.locator("#comment").get_by_role("link", name="Read the rules of Diceland").click()
    assert "hexagon" in phone.inner_text("#rules") and phone.inner_text("#caption").endswith("wins.")
    assert phone.evaluate("document.documentElement.scrollWidth") == 375 and axe(phone) == []


@pytest.mark.parametrize("name", GAMES)
def test_an_author_sees_what_the_bot_wrote_as_text_and_the_site_does_not(phone, watch, name):
    saved = short(name)
    seat = next(step.seat for step in review(saved, None).moments if step.turn == 3)
    nowhere = [BoardMark(at) for at in (-1, 10**6, "length", "__proto__", HOSTILE)]
    marks = [BoardMark("damage" if name == "battle" else 5, HOSTILE), *nowhere]
    remarks = [Remark(seat, 3, f"private {HOSTILE}", {f"depth{HOSTILE}": 1234.5}, marks)]
    logs = [
        LogEntry(seat, 0, "private start"),
        LogEntry(seat, 3, f"{HOSTILE}\x1b[2J\n"),
        LogEntry(seat, 999, "bye"),
    ]
    own = replace(saved, record=replace(saved.record, remarks=remarks, logs=logs))
    seen = watch(phone, own).evaluate(WALK)
    [noted] = [shown for shown in seen if shown["marks"]]
    assert (noted["link"], noted["marks"]) == ("#turn=3", 1) and not any(shown["broken"] for shown in seen)
    assert f"note: private {HOSTILE} · depth{HOSTILE}=1,234.5 · marked " in noted["comment"]
    assert f"log: {HOSTILE}" in noted["comment"] and "\x1b" not in noted["comment"]
    assert "private start" in seen[0]["comment"] and "bye" in seen[-1]["comment"]
    assert [shown["says"] for shown in seen[1:-1]] == [says for _, says in told(saved)]
    assert phone.locator("img").count() == 0 and "Think before you share it" in phone.inner_text("main")
    assert replay_page(own, "../") == replay_page(saved, "../")
