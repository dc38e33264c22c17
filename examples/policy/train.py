"""Trains a linear policy against random play, by REINFORCE, and saves it for the bot in bot/.

python examples/policy/train.py
arena match --game battle examples/policy/bot random
"""

import argparse
from pathlib import Path

import numpy as np

from arena.pettingzoo import env

RATE = 0.01

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--game", default="battle")
parser.add_argument("--games", type=int, default=4000)
parser.add_argument("--out", type=Path, default=Path(__file__).parent / "bot" / "weights.npy")
arguments = parser.parse_args()

table, rng = env(arguments.game), np.random.default_rng(0)
space = table.observation_space("player_0")
weights = np.zeros(space["action_mask"].shape + space["observation"].shape)  # a row for each action
usual = 0.0  # the recent mean reward: the policy learns from doing better or worse than that

for number in range(arguments.games):
    table.reset(seed=number)
    learner, gradient = f"player_{number % 2}", np.zeros_like(weights)
    for agent in table.agent_iter():
        seen, reward, over, _, _ = table.last()
        legal = np.flatnonzero(seen["action_mask"])
        if over:
            if agent == learner:
                weights += RATE * (reward - usual) * gradient
                usual += (reward - usual) / 200
            table.step(None)
        elif agent == learner:
            scores = weights[legal] @ seen["observation"]
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            action = rng.choice(legal, p=chances)
            gradient[legal] += np.outer((legal == action) - chances, seen["observation"])
            table.step(action)
        else:
            table.step(rng.choice(legal))
    if (number + 1) % 1000 == 0:
        print(f"{number + 1} games: scoring about {(usual + 1) / 2:.2f}")

np.save(arguments.out, weights.astype(np.float16))
