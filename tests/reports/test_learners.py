"""Training data."""

import json
import tracemalloc
from random import Random

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.games.table import Table
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord
from arena.records.saved_game import SavedGame
from arena.reports.training import training_file, writing_npz
from tests.bots import bot

SMALL = {"battle": {"hq": 2, "dice": 3}, "diceland": {"hexes": 8}, "dinos": {"max_turns": 10}}
TINY = ["--game", "battle", "--rule", "dice=2", "--workers", 1, "--seed", 1, "--no-luck", "--sandbox", "none"]


@pytest.mark.parametrize("name", game_names())
def test_each_decision_is_a_row_from_the_movers_side(name, tmp_path):
    game, rng, asked = find_game(name)(SMALL[name]), Random(0), []
    table = Table(game, b"key")
    while table.state["to_move"] is not None:
        legal = table.game.legal(table.state)
        asked.append((table.state, legal, rng.randrange(len(legal))))
        table.act(legal[asked[-1][2]])
    winner, actions = table.game.winner(table.state), [index for _, _, index in asked]
    conditions = Conditions.of(game, Limits(), True)
    with training_file(tmp_path / "games.npz", game, tmp_path) as file:
        assert file.add(SavedGame(conditions, ("", ""), b"key", GameRecord(winner, actions), 7))
        assert not file.add(SavedGame(conditions, ("", ""), b"key", GameRecord(winner, actions), 8))
        assert not file.add(
            SavedGame(conditions, ("", ""), b"key", GameRecord(0, actions[:2], reason="crash"))
        )
    data, every = dict(np.load(tmp_path / "games.npz")), game.every_action()
    assert {len(array) for array in data.values()} == {len(asked)} and set(data["game"]) == {7}
    values = table.game.evaluator(tmp_path).values([state for state, _, _ in asked])
    for row, (state, legal, index) in enumerate(asked):
        seat = state["to_move"]
        assert np.allclose(data["observation"][row], table.game.encode(table.game.view(state, seat), seat))
        assert every[data["action"][row]] == legal[index] and data["seat"][row] == seat
        assert sorted(map(every.index, legal)) == list(np.flatnonzero(data["mask"][row]))
        assert data["result"][row] == (0.5 if winner is None else winner == seat)
        assert data["value"][row] == pytest.approx(abs(seat - values[row]), abs=1e-6)


def test_self_play_gives_as_many_different_games_as_were_asked_for(arena):
    arena.write("flaky.py", bot(start="if random.random() < 0.1: sys.exit(1)"))
    for name in ("greedy", "flaky.py"):
        arena("match", name, name, *TINY, "--rule", "hq=1", "--games", 60, "--training", "own.npz")
        data = dict(np.load(arena.folder / "own.npz"))
        rows = np.column_stack([data["observation"], data["action"]])
        assert (
            len({rows[data["game"] == number].tobytes() for number in range(1, 61)})
            == data["game"].max()
            == 60
        )


def test_bots_that_cannot_give_enough_games_are_not_played_for_ever(arena):
    arena.write("broken.py", bot(turn="sys.exit(1)"))
    said = arena("match", "broken.py", "random", *TINY, "--games", 100, "--training", "none.npz").stderr
    assert "none.npz has only 0 games" in said


def test_stored_and_fresh_games_are_exported_and_other_rules_are_left_out(arena):
    for hq, games in ((1, 2), (2, 2), (1, 4)):  # the last repeats the first's games, as 5 and 7
        arena("tournament", "random", "greedy", *TINY, "--rule", f"hq={hq}", "--games", games)
    arena("export", "--training", "all.npz", "--all", "--games", "all.jsonl")
    rows = [json.loads(line) for line in (arena.folder / "all.jsonl").read_text().splitlines()]
    expected = [row["id"] for row in rows if row["id"] in (1, 2, 6, 8) for _ in range(row["decisions"])]
    assert list(np.load(arena.folder / "all.npz")["game"]) == expected != []

    games = arena.json("match", "random", "greedy", *TINY, "--games", 3, "--training", "new.npz")["games"]
    assert list(np.bincount(np.load(arena.folder / "new.npz")["game"])) == [
        0,
        *(g["decisions"] for g in games),
    ]
    assert "must end in .npz" in arena("export", "--training", "all.csv", status=1).stderr


def test_arrays_are_streamed_and_a_failure_leaves_the_old_file(tmp_path):
    path, row = tmp_path / "big.npz", np.dtype([("wide", np.float32, (1000,)), ("count", np.int8)])
    tracemalloc.start()
    with writing_npz(path, row) as add:
        for count in range(100):
            add({"wide": np.full((50, 1000), count), "count": [count] * 50})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with pytest.raises(ArenaError), writing_npz(path, row):
        raise ArenaError
    data = np.load(path)
    assert peak < data["wide"].nbytes / 4 and (data["wide"] == data["count"][:, None]).all()
    assert data["count"][-1] == 99 and list(tmp_path.iterdir()) == [path]
