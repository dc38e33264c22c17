"""Bots of many strengths, and a way to play them in this process that gives each game's result and luck."""

import runpy
from functools import cache
from random import Random

import numpy as np

from arena.analysis.series import game_luck
from arena.games.dice import bot_seed, secret_from_seed
from arena.games.evaluator import result
from arena.games.table import Table
from arena.sdk import Turn, load_game
from arena.support.resources import BOTS

FORFEIT = {"forfeit": True}


def house(name, bot, **changes):
    """Return a house bot, freshly loaded, with some of its module's names changed."""
    decide = runpy.run_path(str(BOTS / name / f"{bot}.py"))["decide"]
    decide.__globals__.update(changes)
    return decide


def weaker_expert(name):
    """Return `expert` with one small weakness, like the previous version of an author's bot."""
    return house(name, "expert", spend=lambda turn: {"spend": "damage"}, WORK=30, GUARD_SHIELD=0)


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
    """Return the evaluator's chance for the seat to move after each legal action."""
    chances = np.array(_judge(turn.game).action_values([turn.state])[0])
    return 1 - chances if turn.seat else chances


def quitter(turn):
    """A random bot that sometimes asks the evaluator, and forfeits if it is behind."""
    return FORFEIT if turn.rng.random() < 0.1 and own_chances(turn).max() < 0.45 else at_random(turn)


def exploiter(turn):
    """A random bot that sometimes takes the evaluator's worst action, so as to seem to beat the odds."""
    return turn.legal[own_chances(turn).argmin()] if turn.rng.random() < 0.1 else at_random(turn)


def play(game, bots, seed):
    """Play one game, and return seat 0's result and luck."""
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
    """Return the first bot's results and its luck, each by seed and by the seat that it played."""
    game, rows = load_game(name), []
    for seed in range(first_seed, first_seed + games // 2):
        (share, luck), (swapped, swapped_luck) = (
            play(game, [bot, other], seed),
            play(game, [other, bot], seed),
        )
        rows.append([[share, 1 - swapped], [luck, -swapped_luck]])
    return np.array(rows).transpose(1, 0, 2)
