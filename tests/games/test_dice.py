import hashlib
import hmac
from collections import Counter
from itertools import product

import pytest

from arena.games import Throw, dice
from arena.games.dice import Dice, bot_seed, derive, secret_from_seed

KEY = secret_from_seed(1)
D6 = (1, 2, 3, 4, 5, 6)


def draws(key, stream, sides=6, times=60):
    source = Dice(key, stream)
    return [source.below(sides) for _ in range(times)]


def assert_even(values, kinds):
    """Chi-squared, within five standard deviations of its mean."""
    counts, expected = Counter(values), len(values) / kinds
    assert len(counts) == kinds
    chi_squared = sum((seen - expected) ** 2 / expected for seen in counts.values())
    assert chi_squared < kinds - 1 + 5 * (2 * (kinds - 1)) ** 0.5


def test_known_values_never_change():
    """Stored games are replayed from their keys."""
    assert KEY.hex() == "2164be2e5c748829be714d7e8f48961c4fdf2f933dcb8e5444b21852db844043"
    assert draws(KEY, 0, times=12) == [3, 0, 5, 2, 0, 4, 2, 4, 0, 0, 5, 4]
    assert draws(KEY, "setup", sides=200, times=6) == [128, 4, 83, 141, 34, 29]
    assert Dice(KEY, 1).throw(5, D6) == [1, 1, 3, 4, 5]
    assert [bot_seed(KEY, 0), bot_seed(KEY, 1)] == [8547185809913135, 8760878606053395]


def test_anyone_can_work_out_the_throws_with_hmac_alone():
    stream = b"".join(hmac.new(KEY, b"dice/1/%d" % block, hashlib.sha256).digest() for block in range(10))
    expected = [byte % 6 for byte in stream if byte < 252]
    assert len(expected) < len(stream)
    assert draws(KEY, 1, times=len(expected)) == expected


@pytest.mark.parametrize("sides", [2, 6, 20, 171, 256])
def test_faces_come_up_evenly(sides):
    assert_even(draws(KEY, 0, sides, 20_000), sides)


def test_no_die_has_modulo_bias(monkeypatch):
    """Fed each byte value in turn, a die must show every face exactly as often."""
    monkeypatch.setattr(dice, "derive", lambda *path: bytes(range(256))[path[-1] % 8 * 32 :][:32])
    for sides in range(1, 257):
        each = 2 * (256 // sides)
        assert Counter(Dice(KEY, 0).throw(each * sides, range(sides))) == dict.fromkeys(range(sides), each)


def test_a_throw_says_nothing_of_the_next_or_of_other_streams():
    mine = draws(KEY, 0, times=10_000)
    others = mine[1:], draws(KEY, 1, times=10_000), draws(secret_from_seed(2), 0, times=10_000)
    for other in others:
        assert_even(list(zip(mine, other, strict=False)), 36)


def test_one_seats_throws_leave_the_others_alone():
    first, second = Dice(KEY, 0), Dice(KEY, 1)
    interleaved = [(first.throw(3, D6), second.below(6))[1] for _ in range(60)]
    assert interleaved == draws(KEY, 1)


def test_keys_and_bot_seeds_all_differ():
    keys = [derive(KEY, "game", series, game) for series in range(20) for game in range(20)]
    seeds = {bot_seed(key, seat) for key in keys for seat in (0, 1)}
    assert len(seeds) == 2 * len(set(keys)) == 800
    assert 2**52 < max(seeds) < 2**53


@pytest.mark.parametrize("sides", [0, 257])
def test_impossible_dice_are_refused(sides):
    with pytest.raises(ValueError, match="from 1 to 256 sides"):
        Dice(KEY, 0).below(sides)


@pytest.mark.parametrize(("count", "faces"), [(1, D6), (3, D6), (5, (0, 0, 1, 2, 3, 4)), (4, (7, 7, 7))])
def test_odds_match_a_count_of_every_way_to_fall(count, faces):
    ways = Counter(tuple(sorted(fall)) for fall in product(faces, repeat=count))
    odds = {result: chance for chance, result in Throw(0, count, faces).odds()}
    assert odds == pytest.approx({result: times / len(faces) ** count for result, times in ways.items()})
