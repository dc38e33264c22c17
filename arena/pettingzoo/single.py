"""One game at a time, as a PettingZoo AEC environment."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils.env_logger import EnvLogger

from arena.errors import ArenaError
from arena.games import Game, State
from arena.pettingzoo.episode import Encoding, Episode

_AGENTS = ("player_0", "player_1")
_RENDER_MODES = ("ansi", "human")


class Environment(AECEnv):  # type: ignore[misc]
    """A game between two agents.

    It checks the order of calls itself, as PettingZoo's wrapper for that takes longer than a step does.
    """

    def __init__(self, encoding: Encoding, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *_RENDER_MODES):
            raise ArenaError(f"There is no render mode {render_mode!r}. Use {' or '.join(_RENDER_MODES)}.")
        name = f"{encoding.game.name}_v{encoding.game.version}"
        self.metadata = {"name": name, "render_modes": list(_RENDER_MODES), "is_parallelizable": False}
        self.render_mode = render_mode
        self.possible_agents = list(_AGENTS)
        self.action_spaces = {agent: encoding.action_space() for agent in _AGENTS}
        self.observation_spaces = {agent: encoding.observation_space() for agent in _AGENTS}
        self.state_space = spaces.Box(0, 1, (2 * encoding.size,), np.float32)
        self._actions = len(encoding.numbering)
        self._episode = Episode(encoding)
        self._has_reset = self._has_stepped = False

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a new game. A seed also determines the games of later resets that have no seed."""
        self._episode.reset(seed)
        self._has_reset = self._has_stepped = True
        self.agents = list(_AGENTS)
        self.agent_selection = _AGENTS[0]
        self.rewards = dict.fromkeys(_AGENTS, 0)
        self._cumulative_rewards = dict.fromkeys(_AGENTS, 0)
        self.terminations = dict.fromkeys(_AGENTS, False)
        self.truncations = dict.fromkeys(_AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _AGENTS}
        self._follow_episode()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self._started()
        while self.agents and max_iter > 0:
            self._has_stepped, max_iter = False, max_iter - 1
            yield self.agent_selection
            if not self._has_stepped:
                raise RuntimeError("Call step() or reset() in each pass of a loop over agent_iter().")

    def last(self, observe: bool = True) -> Any:
        self._started()
        return AECEnv.last(self, observe)

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        episode, seat = self._started(), _AGENTS.index(agent)
        mask = bytearray(self._actions)
        if episode.state["to_move"] == seat:
            for number in episode.allowed:
                mask[number] = 1
        return {
            "observation": np.array(episode.observation(seat), np.float32),
            "action_mask": np.frombuffer(mask, np.int8),
        }

    def step(self, action: int | None) -> None:
        episode = self._started()
        self._has_stepped = True
        if not self.agents:
            EnvLogger.warn_step_after_terminated_truncated()
            return
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None or (number := int(action)) not in episode.allowed:
            raise ValueError(
                f"action {action} is not legal now: the action mask allows {sorted(episode.allowed)}"
            )
        episode.act(number)
        self._follow_episode()
        if self.render_mode == "human":
            self.render()

    def state(self) -> NDArray[np.float32]:
        """Return both agents' observations, by seat. They show what each hides from the other."""
        episode = self._started()
        return np.array(episode.observation(0) + episode.observation(1), np.float32)

    def render(self) -> str | None:
        """Draw the whole state, including what the seats hide from each other."""
        picture = self.game.picture(self._episode.state)
        if self.render_mode != "human":
            return picture
        print(picture, end="\n\n")
        return None

    def close(self) -> None:
        pass

    # The methods below are for search.

    @property
    def game(self) -> Game:
        """The rules of the game in progress, as a forward model."""
        return self._started().game

    def view(self, agent: str) -> State:
        """Return what an agent may know of the position, as a bot gets it in `turn.state`."""
        return deepcopy(self.game.view(self._episode.state, _AGENTS.index(agent)))

    def determinized(self, seed: int | None = None) -> Self:
        """Return a copy with new dice to come, and a new draw of what is hidden from the agent to move."""
        self._started()
        twin = deepcopy(self)
        twin._episode.determinize(seed)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        for space in (self.observation_spaces, self.state_space):  # slow to copy, and so shared
            memo[id(space)] = space
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__dict__ = deepcopy(self.__dict__, memo)
        return twin

    def _started(self) -> Episode:
        if not self._has_reset:
            raise ResetNeeded("The environment has no game yet. Call reset() first.")
        return self._episode

    def _follow_episode(self) -> None:
        if (seat := self._episode.state["to_move"]) is not None:
            self.agent_selection = _AGENTS[seat]
            return
        self.terminations = dict.fromkeys(_AGENTS, True)
        self.rewards = {agent: self._episode.reward(seat) for seat, agent in enumerate(_AGENTS)}
        self._accumulate_rewards()
