"""Wraps any game that has a tensor encoding as a PettingZoo AEC environment. Public: see docs/sdk.md."""

from collections.abc import Mapping
from random import Random
from typing import Any

import numpy as np

from arena.errors import ArenaError
from arena.games import Game, find_game
from arena.games.actions import Numbering
from arena.games.dice import secret_from_seed
from arena.games.table import Table

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper
except ImportError as error:
    raise ImportError("arena.pettingzoo needs an extra: pip install 'dice-arena[pettingzoo]'") from error

__all__ = ["env"]

_AGENTS = ("player_0", "player_1")
_RENDER_MODES = ("ansi", "human")


def env(game: str, options: Mapping[str, Any] | None = None, render_mode: str | None = None) -> Any:
    """Return a game's AEC environment. Action `i` is `every_action()[i]`, and `player_0` has seat 0."""
    if render_mode not in (None, *_RENDER_MODES):
        raise ArenaError(f"There is no render mode {render_mode!r}. Use {' or '.join(_RENDER_MODES)}.")
    try:
        return OrderEnforcingWrapper(_Environment(find_game(game)(options), render_mode))
    except NotImplementedError as error:
        raise ArenaError(f"{error}. Give the game `every_action` and `encode`.") from None


class _Environment(AECEnv):  # type: ignore[misc]
    def __init__(self, game: Game, render_mode: str | None) -> None:
        super().__init__()
        name = f"{game.name}_v{game.version}"
        self.metadata = {"name": name, "render_modes": list(_RENDER_MODES), "is_parallelizable": False}
        self.render_mode = render_mode
        self.possible_agents = list(_AGENTS)
        self._game = game
        self._seeds = Random()
        self._numbers = Numbering(game.every_action())
        table = Table(game, secret_from_seed(0))
        size = len(table.game.encode(table.game.view(table.state, 0), 0))
        self.action_spaces = {agent: spaces.Discrete(len(self._numbers)) for agent in _AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (size,), np.float32),
                action_mask=spaces.Box(0, 1, (len(self._numbers),), np.int8),
            )
            for agent in _AGENTS
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a new game. A seed also determines the games of later resets that have no seed."""
        if seed is None:
            seed = self._seeds.getrandbits(64)
        else:
            self._seeds.seed(int(seed))
        self._table = Table(self._game, secret_from_seed(seed))
        self.agents = list(_AGENTS)
        self.agent_selection = _AGENTS[0]
        self.rewards = dict.fromkeys(_AGENTS, 0)
        self._cumulative_rewards = dict.fromkeys(_AGENTS, 0)
        self.terminations = dict.fromkeys(_AGENTS, False)
        self.truncations = dict.fromkeys(_AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _AGENTS}
        self._follow_table()

    def observe(self, agent: str) -> dict[str, Any]:
        game, state, seat = self._table.game, self._table.state, _AGENTS.index(agent)
        mask = np.zeros(len(self._numbers), np.int8)
        if state["to_move"] == seat:
            mask[list(self._legal)] = 1
        return {
            "observation": np.array(game.encode(game.view(state, seat), seat), np.float32),
            "action_mask": mask,
        }

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None or int(action) not in self._legal:
            raise ValueError(
                f"action {action} is not legal now: the action mask allows {sorted(self._legal)}"
            )
        self._table.act(self._legal[int(action)])
        self._follow_table()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        """Draw the whole state, including what the seats hide from each other."""
        picture = self._table.game.picture(self._table.state)
        if self.render_mode != "human":
            return picture
        print(picture, end="\n\n")
        return None

    def close(self) -> None:
        pass

    def _follow_table(self) -> None:
        game, state = self._table.game, self._table.state
        if not game.is_over(state):
            self.agent_selection = _AGENTS[state["to_move"]]
            self._legal = {self._numbers[action]: action for action in game.legal(state)}
            return
        self.terminations = dict.fromkeys(_AGENTS, True)
        if (winner := game.winner(state)) is not None:
            self.rewards = {agent: 1 if seat == winner else -1 for seat, agent in enumerate(_AGENTS)}
            self._accumulate_rewards()
