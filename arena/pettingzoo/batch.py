"""Many games at a time, as a Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from arena.errors import ArenaError
from arena.pettingzoo.episode import Encoding, Episode

Arrays = dict[str, Any]

MOST_GAMES = 100_000
_MOST_SKIPPED = 10_000


class BatchEnvironment(VectorEnv[Arrays, ArrayLike, NDArray[Any]]):
    """Games that each take one action in a step, from whichever seat is to move.

    A game that ends is replaced in the same step, so every row always has a legal action.
    """

    def __init__(self, encoding: Encoding, num_envs: int) -> None:
        if not isinstance(num_envs, int | np.integer) or not 1 <= num_envs <= MOST_GAMES:
            raise ArenaError(f"num_envs must be a whole number from 1 to {MOST_GAMES:,}; got {num_envs!r}.")
        self.num_envs = int(num_envs)
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.single_action_space = encoding.action_space()
        self.single_observation_space = encoding.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._encoding = encoding
        self._episodes = [Episode(encoding) for _ in range(num_envs)]
        self._has_reset = False

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, Arrays]:
        """Start every game again. Game `i` has the seed `seed + i`, or `seed[i]` from a list."""
        if options:
            raise ValueError(
                "reset() takes no options, and starts every game again. Give rules to vector_env."
            )
        for episode, own_seed in zip(self._episodes, self._seeds(seed), strict=True):
            _start(episode, own_seed)
        self._has_reset = True
        return self._observe()

    def step(self, actions: ArrayLike) -> tuple[Arrays, NDArray[Any], NDArray[Any], NDArray[Any], Arrays]:
        """Play an action in each game. A reward goes to the seat that played that action."""
        rewards, ended = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, bool)
        last_seen = np.full(self.num_envs, None)
        for row, number in enumerate(self._checked(actions)):
            episode = self._episodes[row]
            seat = episode.state["to_move"]
            episode.act(number)
            if episode.state["to_move"] is None:
                rewards[row], ended[row] = episode.reward(seat), True
                last_seen[row] = {
                    "observation": np.array(episode.observation(seat), np.float32),
                    "action_mask": np.zeros(len(self._encoding.numbering), np.int8),
                }
                _start(episode, None)
        seen, infos = self._observe()
        if ended.any():
            infos |= {"final_obs": last_seen, "_final_obs": ended.copy()}
            infos |= {"final_info": {}, "_final_info": ended.copy()}
        return seen, rewards, ended, np.zeros(self.num_envs, bool), infos

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            return range(int(seed), int(seed) + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"Give one seed, or one for each of the {self.num_envs} games; got {len(seed)}.")
        return list(seed)

    def _checked(self, actions: ArrayLike) -> list[int]:
        """Return the actions as a list, or raise an error before any game has changed."""
        if not self._has_reset:
            raise ResetNeeded("The environment has no games yet. Call reset() first.")
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise ValueError(
                f"Give a whole number for each of the {self.num_envs} games; "
                f"got {given.dtype} in the shape {given.shape}."
            )
        numbers: list[int] = given.tolist()
        for row, episode in enumerate(self._episodes):
            if numbers[row] not in episode.allowed:
                raise ValueError(
                    f"action {numbers[row]} is not legal now in game {row}: "
                    f"the action mask allows {sorted(episode.allowed)}"
                )
        return numbers

    def _observe(self) -> tuple[Arrays, Arrays]:
        """Return each game's observation and mask for its seat to move, and the infos that name the seats."""
        size, actions = self._encoding.size, len(self._encoding.numbering)
        observations, masks = np.empty((self.num_envs, size), np.float32), bytearray(self.num_envs * actions)
        seats, first = [], 0
        for row, episode in enumerate(self._episodes):
            seats.append(seat := episode.state["to_move"])
            observations[row] = episode.observation(seat)
            for number in episode.allowed:
                masks[first + number] = 1
            first += actions
        seen = {
            "observation": observations,
            "action_mask": np.frombuffer(masks, np.int8).reshape(-1, actions),
        }
        return seen, {"to_move": np.array(seats), "_to_move": np.ones(self.num_envs, bool)}


def _start(episode: Episode, seed: int | None) -> None:
    """Start a game, and skip any that the dice end before its first decision."""
    for _ in range(_MOST_SKIPPED):
        episode.reset(seed)
        if episode.allowed:
            return
        seed = None
    raise ArenaError(f"{_MOST_SKIPPED:,} games in a row ended with no decision. Use other rule options.")
