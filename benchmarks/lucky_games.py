"""Bots of many strengths, and games between them in this process, each with its result and its luck."""

import runpy
import sys
from functools import cache
from random import Random

import numpy as np

from arena.analysis.series import game_luck
from arena.games.dice import bot_seed, secret_from_seed
from arena.games.evaluator import result
from arena.games.table import Table
from arena.sdk import Turn, load_game
from arena.support.resources import BOTS, PACKAGE

FORFEIT = {"forfeit": True}


def house(name, bot, **changes):
    """A house bot, freshly loaded, with some of its module's names changed."""
    if bot == "master":  # its bundle has the game's model beside it
        sys.path.insert(0, str(PACKAGE / "games" / name))
        for module in [module for module in sys.modules if module.partition(".")[0] == "model"]:
            del sys.modules[module]
    decide = runpy.run_path(str(BOTS / name / f"{bot}.py"))["decide"]
    decide.__globals__.update(changes)
    return decide


def weaker_expert(name):
    """With one small change, as an author's last version would be."""
    return house(name, "expert", spend=lambda turn: {"spend": "damage"}, WORK=30, QUIET_MOVES=10)


def at_random(turn):
    return turn.rng.choice(turn.legal)


def first_action(turn):
    return turn.legal[0]


def sloppy(bot, share):
    return lambda turn: at_random(turn) if turn.rng.random() < share else bot(turn)


@cache
def _judge(game):
    return game.evaluator()


def own_chances(turn):
    chances = np.array(_judge(turn.game).action_values([turn.state])[0])
    return 1 - chances if turn.seat else chances


def quitter(turn):
    """Now and then it asks the evaluator, and forfeits if it is behind."""
    return FORFEIT if turn.rng.random() < 0.1 and own_chances(turn).max() < 0.45 else at_random(turn)


def exploiter(turn):
    """Now and then it steers to where the evaluator expects least of it, so as to seem to beat the odds."""
    return turn.legal[own_chances(turn).argmin()] if turn.rng.random() < 0.1 else at_random(turn)


def play(game, bots, seed):
    """Seat 0's result and luck."""
    key = secret_from_seed(seed)
    table, rngs = Table(game, key), [Random(bot_seed(key, seat)) for seat in (0, 1)]
    rules, share = table.game, None
    while share is None and (seat := table.state["to_move"]) is not None:
        view, legal = rules.view(table.state, seat), rules.legal(table.state)
        if (action := bots[seat](Turn(rules, seat, view, legal, table.news(seat), rngs[seat]))) is FORFEIT:
            share = result(1 - seat)
        else:
            table.act(rules.checked(table.state, action))
    luck = game_luck(_judge(rules).swings([state for state, _ in table.steps])).luck
    if rules is not game:
        _judge.cache_clear()
    return result(rules.winner(table.state)) if share is None else share, luck


def mirrored(name, bot, other, games, first_seed=0):
    """The first bot's results and its luck: a row for each seed, and a column for each seat."""
    game, rows = load_game(name), []
    for seed in range(first_seed, first_seed + games // 2):
        (share, luck), (swapped, swapped_luck) = (
            play(game, [bot, other], seed),
            play(game, [other, bot], seed),
        )
        rows.append([[share, 1 - swapped], [luck, -swapped_luck]])
    return np.array(rows).transpose(1, 0, 2)
