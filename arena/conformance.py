"""The checks that every game must pass. Public: see docs/adding-a-game.md.

    for check in CHECKS:
        check(MyGame())

Each plays seeded random games, and raises ArenaError at the first fault that it finds.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from itertools import count, islice
from math import comb, fsum, isclose
from operator import mul
from random import Random
from typing import Any, NamedTuple

from arena.errors import ArenaError
from arena.games import Action, Event, Game, State, Step, Throw, crashes
from arena.games.actions import meaning
from arena.games.dice import Dice, secret_from_seed
from arena.games.table import Table

__all__ = ["CHECKS"]

_POSITIONS = 1500  # Each check looks at this many positions.
_LONGEST_GAME = 200_000  # A game must end within this many decisions and throws.


class _Position(NamedTuple):
    game: Game  # These are the rules as they were set up for this playout.
    state: State
    events: list[Event]
    choice: int | None  # This is the index in `legal` of the next action, if one comes next.


class _Fault(Exception):
    pass


def declaration_is_sound(game: Game) -> None:
    """Check that the game has a name, version, title and summary, and that its defaults are valid."""
    named = all(isinstance(getattr(game, key, None), str) for key in ("name", "title", "summary"))
    _need(named and type(getattr(game, "version", None)) is int, "give a name, version, title and summary")
    for name, default, _, check in game.declared_options:
        _need(default is None or check(default) == default, f"the check of {name} changes its default")


def random_play_ends(game: Game) -> None:
    for seed in range(10):
        *_, (rules, state, _, _) = _playout(game, seed)
        winner = rules.winner(state)
        _need(winner is None or _is_seat(winner), "`winner` must give 0, 1 or None", winner)


def only_listed_actions_apply(game: Game) -> None:
    """Check that `after` agrees with `apply` for each legal action, and refuses all others."""
    rng, known = Random(0), [{"no such action": 0}]
    for rules, state, _, choice in _positions(game):
        legal = [] if choice is None else rules.legal(state)
        _need_distinct("legal", legal)
        for action in legal:
            _need(
                rules.after(state, action) == rules.apply(state, action)[0], "`after` is not `apply`", action
            )
        for action in (known[0], *rng.choices(known, k=3)):
            if action not in legal:
                with suppress(ValueError):
                    rules.after(state, action)
                    _need(False, "`after` takes an action that is not legal", action, state)
        known += legal


def states_never_change(game: Game) -> None:
    """Check that no method changes a state or an event in place."""
    rng = Random(0)
    for rules, state, events, _ in _positions(game):
        before = repr((state, events))
        _next_steps(rules, state, seed=0)
        for seat in (0, 1):
            rules.sample(rules.view(state, seat), rng)
            for event in events:
                rules.view_event(event, seat)
        _need(repr((state, events)) == before, "a state or event was changed in place; copy it", before)


def everything_survives_json(game: Game) -> None:
    for rules, state, events, choice in _positions(game):
        sent = [rules.rules, state, events, [] if choice is None else rules.legal(state)]
        for value in (*sent, _seen(rules, (state, events), 0), _seen(rules, (state, events), 1)):
            _need(_over_the_wire(value) == value, "JSON changes this; use lists and string keys", value)


def records_replay(game: Game) -> None:
    """Check that the same dice and actions always give the same game."""
    for seed in range(3):
        played = list(_playout(game, seed))
        table = Table(type(game)(_over_the_wire(game.options)), secret_from_seed(seed))
        for place, (_, state, events, choice) in enumerate(played):
            same = table.steps[place : place + 1] == [(state, events)]
            _need(same, "the same dice and choices gave another game; keep no memory or randomness", state)
            if choice is not None:
                table.act(table.game.legal(table.state)[choice])


def bots_can_rebuild_the_rules(game: Game) -> None:
    for seed in range(3):
        played = list(islice(_playout(game, seed), _POSITIONS // 3))
        rules = played[0].game
        rebuilt = type(game).from_rules(_over_the_wire(rules.rules))
        _need(rebuilt.rules == rules.rules, "`from_rules(rules)` has other rules", rebuilt.rules, rules.rules)
        for _, state, _, _ in played:
            same = _next_steps(rebuilt, _over_the_wire(state), seed) == _next_steps(rules, state, seed)
            _need(same, "`from_rules(rules)` plays differently; put all that `setup` draws in `rules`", state)


def samples_fit_the_view(game: Game) -> None:
    """Check that `sample` returns a whole, playable state that has the view it was given."""
    rng = Random(0)
    for rules, state, _, _ in _positions(game):
        for seat in (0, 1):
            view = rules.view(state, seat)
            twin = rules.sample(view, rng)
            _need(view == state or twin != view, "`sample` must fill in what `view` hides", view)
            _need(
                rules.view(twin, seat) == view,
                "a view changes with what is hidden from it; `sample` must draw only what `view` hides",
                state,
                twin,
            )
            if twin != state:
                _next_steps(rules, twin, seed=0)  # a bot must be able to play on from it


def secrets_stay_hidden(game: Game) -> None:
    """Check that a seat's legal actions and events reveal nothing that its view hides."""
    rng = Random(0)
    for place, (rules, state, _, _) in enumerate(_positions(game)):
        for seat in (0, 1):
            view = rules.view(state, seat)
            _need(
                view == state or not rules.is_over(state),
                "the end must hide nothing; have `view` return the whole state once the game is over",
                view,
            )
            twin = rules.sample(view, rng)
            if state["to_move"] == seat:
                _need(
                    rules.legal(twin) == rules.legal(state),
                    "`legal` tells what is hidden; work it out from the mover's view alone",
                    state,
                    twin,
                )
            # If two steps lead to states that this seat cannot tell apart, their events must look the same to
            # it too.
            steps = _next_steps(rules, state, place)
            twin_steps = {} if twin == state else _next_steps(rules, twin, place)
            pairs = [(steps[how], twin_steps[how]) for how in steps if how in twin_steps]
            for one, other in (*pairs, *zip(steps.values(), islice(steps.values(), 1, None), strict=False)):
                seen, seen_other = _seen(rules, one, seat), _seen(rules, other, seat)
                if one[0] != other[0] and seen[0] == seen_other[0]:
                    _need(
                        seen == seen_other,
                        f"events tell seat {seat} what its view hides; leave that out in `view_event`",
                        seen[1],
                    )


def dice_are_fair(game: Game) -> None:
    """Check that `outcomes` gives the odds with which the referee's dice really fall."""
    checked: set[Throw] = set()
    for rules, state, _, _ in _positions(game):
        if not rules.is_throw(state) or (throw := rules.throw(state)) in checked:
            continue
        checked.add(throw)
        if _results(throw) > 10_000:
            continue  # The throw has too many results to list.
        odds, outcomes = throw.odds(), rules.outcomes(state)
        _need(isclose(sum(chance for chance, _ in outcomes), 1), "the odds do not sum to 1", state)
        landed = [(chance, rules.land(state, faces)[0]) for chance, faces in odds]
        _need(outcomes == landed, "`outcomes` differs from what the dice do", state)
        dice, trials = Dice(secret_from_seed(0), throw.seat), 2000
        thrown = Counter(tuple(dice.throw(throw.dice, throw.faces)) for _ in range(trials))
        for chance, faces in odds:
            near = abs(thrown[faces] - chance * trials) <= 5 * (chance * trials) ** 0.5 + 5
            _need(near, "the referee's dice do not fall by the stated odds", throw, faces)


def events_read_as_sentences(game: Game) -> None:
    for rules, state, events, _ in _positions(game):
        for view, told in ([state, events], *(_seen(rules, (state, events), seat) for seat in (0, 1))):
            _need(isinstance(rules.picture(view), str), "`picture` must give text", view)
            for event in told:
                said = rules.describe(event, ["North", "South"])
                whole = isinstance(said, str) and said.endswith((".", "!", "?")) and "\n" not in said
                _need(whole, "`describe` must give a sentence on one line, with its full stop", said, event)


def encoding_is_consistent(game: Game) -> None:
    """Check that a tensor encoding covers every legal action, and keeps its size and range."""
    if type(game).every_action is Game.every_action and type(game).encode is Game.encode:
        return
    every, sizes = game.every_action(), set()
    known, last = set(map(meaning, every)), game
    _need_distinct("every_action", every)
    for rules, state, _, choice in _positions(game):
        _need(rules is last or rules.every_action() == every, "`every_action` changes with the set-up")
        last = rules
        for action in [] if choice is None else rules.legal(state):
            _need(meaning(action) in known, "`every_action` lacks a legal action", action)
        for seat in () if rules.is_throw(state) else (0, 1):
            numbers = rules.encode(rules.view(state, seat), seat)
            packed = rules.encode_array(rules.view(state, seat), seat)
            same = packed.typecode == "d" and list(packed) == list(numbers)
            _need(same, '`encode_array` must give the numbers of `encode`, as an array("d")', state)
            sizes.add(len(numbers))
            _need(len(sizes) == 1, "`encode` must always give as many numbers", sizes)
            _need(min(numbers) >= 0 and max(numbers) <= 1, "`encode` must give numbers from 0 to 1", state)


def evaluations_are_sound(game: Game) -> None:
    """Check that an evaluator gives chances from 0 to 1, and changes no state."""
    played = list(islice(_playout(game, 0), _POSITIONS // 3))
    rules, path = played[0].game, [position.state for position in played]
    if (evaluator := rules.evaluator()) is None:
        return
    _need(type(getattr(evaluator, "version", None)) is int, "give the evaluator a version")
    before, values = repr(path), evaluator.values(path)
    _need(all(0 <= value <= 1 for value in values), "`estimate` must give chances from 0 to 1", values)
    for state, value in list(zip(path, values, strict=True))[::10]:
        _need(
            _near(evaluator.values([state])[0], value), "`estimate` depends on what else it is asked", state
        )
    views = [rules.view(state, state["to_move"]) for state in path if state["to_move"] is not None][::5]
    for view, chances in zip(views, evaluator.action_values(views), strict=True):
        fits = len(chances) == len(rules.legal(rules.sample(view, Random(0))))
        _need(
            fits and all(-1e-6 <= one <= 1 + 1e-6 for one in chances),
            "`action_values` must give a chance for each action",
            view,
        )
        _need(isinstance(evaluator.kind(view), str), "`kind` must give text", view)
    _need(repr(path) == before, "the evaluator changed a state in place; copy it")


def luck_has_no_bias(game: Game) -> None:
    """Check that an evaluator gives each throw a mean luck of 0, without using later states."""
    played = list(islice(_playout(game, 0), _POSITIONS // 3))
    rules, path, rng = played[0].game, [position.state for position in played], Random(0)
    if (evaluator := rules.evaluator()) is None:
        return
    thrown, swings = (
        [at for at, state in enumerate(path[:-1]) if rules.is_throw(state)],
        evaluator.swings(path),
    )
    _need(len(swings) == len(thrown), "`swings` must give one for each throw that landed")
    listable = [
        (at, swing)
        for at, swing in zip(thrown, swings, strict=True)
        if _results(rules.throw(path[at])) <= 300
    ]
    for at, swing in listable[:3] + rng.sample(listable[3:], min(len(listable[3:]), 9)):
        state, outcomes = path[at], rules.outcomes(path[at])
        chances = [chance for chance, _ in outcomes]
        mean = fsum(map(mul, chances, evaluator.values([after for _, after in outcomes])))
        _need(_near(evaluator.means([state])[0], mean), "`means` is not the mean over `outcomes`", state)
        own = evaluator.swings(path[: at + 2])[-1]
        _need(all(map(_near, own, swing)), "a swing depends on what came later", state)
        others = [evaluator.swings([*path[: at + 1], after])[-1] for _, after in outcomes]
        luck = fsum(map(mul, chances, (landed - expected for expected, landed in others)))
        _need(_near(luck, 0), "a throw's mean luck is not 0", luck, state)


def _near(one: float, other: float) -> bool:
    return isclose(one, other, abs_tol=1e-5)


def _results(throw: Throw) -> int:
    return comb(len(set(throw.faces)) + throw.dice - 1, throw.dice)


def _playout(game: Game, seed: int) -> Iterator[_Position]:
    """Yield each position of a random game, thrown with a `Table`'s dice, checking its form."""
    key, rng = secret_from_seed(seed), Random(seed)
    rules, streams = game.setup(Dice(key, "setup").below), (Dice(key, 0), Dice(key, 1))
    step: Step = rules.start(), []
    for _ in range(_LONGEST_GAME):
        is_step = isinstance(step, tuple | list) and len(step) == 2 and isinstance(step[1], list | tuple)
        _need(is_step, "`apply` and `land` must return the next state and a list of events", step)
        state, events = step
        _need("phase" in state and "to_move" in state, "a state needs `phase` and `to_move`", state)
        if state["to_move"] is not None:
            _need(_is_seat(state["to_move"]), "`to_move` must be 0, 1 or None", state)
            _need(not rules.is_over(state), "`to_move` must be None at the end", state)
            _need(
                bool(legal := rules.legal(state)),
                "`legal` is empty; give a seat that cannot move an action such as a pass",
                state,
            )
            yield _Position(rules, state, events, choice := rng.randrange(len(legal)))
            step = rules.apply(state, legal[choice])
            continue
        yield _Position(rules, state, events, None)
        if rules.is_over(state):
            return
        _need(isinstance(throw := rules.throw(state), Throw), "`throw` must return a `Throw`", throw)
        seat, dice, faces = throw
        _need(_is_seat(seat) and dice > 0, "a throw needs a seat and at least one die", state)
        _need(
            isinstance(faces, tuple | range) and 1 <= len(faces) <= 256,
            "a throw's `faces` must be a tuple of what each side shows, such as (0, 1), with 1 to 256 sides",
            throw,
        )
        step = rules.land(state, streams[seat].throw(dice, faces))
    raise _Fault(f"a game has not ended after {_LONGEST_GAME:,} steps; give it a turn limit")


def _positions(game: Game) -> Iterator[_Position]:
    return islice((position for seed in count() for position in _playout(game, seed)), _POSITIONS)


def _next_steps(game: Game, state: State, seed: int) -> dict[str, Step]:
    """Return a few of the steps that can follow a state, keyed by the action or faces that cause each."""
    rng = Random(seed)
    if game.is_over(state):
        return {}
    if game.is_throw(state):
        _, dice, faces = game.throw(state)
        throws = [sorted(rng.choices(faces, k=dice)) for _ in range(3)]
        return {repr(thrown): game.land(state, thrown) for thrown in throws}
    legal = game.legal(state)
    return {repr(action): game.apply(state, action) for action in rng.sample(legal, min(3, len(legal)))}


def _seen(game: Game, step: Step, seat: int) -> list[Any]:
    return [game.view(step[0], seat), [game.view_event(event, seat) for event in step[1]]]


def _over_the_wire(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False))


def _is_seat(value: Any) -> bool:
    return type(value) is int and value in (0, 1)


def _need(holds: bool, fault: str, *evidence: Any) -> None:
    if not holds:
        raise _Fault(f"{fault}: {' and '.join(f'{item!r:.300}' for item in evidence)}" if evidence else fault)


def _need_distinct(method: str, actions: list[Action]) -> None:
    """Refuse a list that has two actions which the referee cannot tell apart, and say why it cannot."""
    seen: dict[str, Action] = {}
    for action in actions:
        if (key := meaning(action)) in seen:
            _need(seen[key] != action, f"`{method}` lists an action twice; list each one once", action)
            raise _Fault(
                f"`{method}` lists an action twice: {seen[key]!r:.300} and {action!r:.300} are the same, "
                "because the order of a list in an action does not count. Where order matters, give each "
                'part a key of its own, as in {"count": 2, "face": 3}.'
            )
        seen[key] = action


def _reporting(check: Callable[[Game], None]) -> Callable[[Game], None]:
    """Wrap a check so that any failure, in it or in the game's code, raises a one-line `ArenaError`."""

    @wraps(check)
    def reporting(game: Game) -> None:
        try:
            check(game)
        except Exception as error:
            own = {crashes.package_of(kind.__module__) for kind in type(game).__mro__} - {"arena"}
            crash = crashes.described(error, own) or crashes.described(error, ["arena"])
            fault = error if isinstance(error, _Fault) else crash
            raise ArenaError(f"{type(game).__name__} fails {check.__name__}: {fault}") from error

    return reporting


CHECKS = tuple(
    _reporting(check)
    for check in (
        declaration_is_sound,
        random_play_ends,
        only_listed_actions_apply,
        states_never_change,
        everything_survives_json,
        records_replay,
        bots_can_rebuild_the_rules,
        samples_fit_the_view,
        secrets_stay_hidden,
        dice_are_fair,
        events_read_as_sentences,
        encoding_is_consistent,
        evaluations_are_sound,
        luck_has_no_bias,
    )
)
