"""Dice that anyone who has the key can throw again. docs/fairness.md gives the recipe."""

import hmac
import os
from collections.abc import Sequence

_BLOCK = 32  # bytes in a SHA-256 digest


def derive(key: bytes, *path: str | int) -> bytes:
    """Derive a child key from `key`. The child reveals nothing about its parent or its siblings."""
    return hmac.digest(key, "/".join(map(str, path)).encode(), "sha256")


def secret_from_seed(seed: int) -> bytes:
    return derive(b"dice-arena", "seed", seed)


def new_secret(seed: int | None = None) -> bytes:
    """Return the secret from which all dice are derived: a random one, unless a seed is given."""
    return os.urandom(32) if seed is None else secret_from_seed(seed)


def bot_seed(game_key: bytes, seat: int) -> int:
    """Return the seed for a bot's own random choices. It is below 2**53, so JavaScript reads it exactly."""
    return int.from_bytes(derive(game_key, "bot", seat)[:8]) >> 11


class Dice:
    """A stream of fair throws, determined by a game's key and the stream's name (a seat, or "setup")."""

    def __init__(self, game_key: bytes, stream: str | int) -> None:
        self._key, self._stream = game_key, stream
        self._block = b""
        self._used = 0  # bytes of the stream

    def below(self, sides: int) -> int:
        """Return a uniform whole number from 0 to `sides` - 1, for up to 256 sides."""
        return self.throw(1, range(sides))[0]

    def throw(self, dice: int, faces: Sequence[int]) -> list[int]:
        """Throw `dice` dice that have these faces, and return the faces that come up, lowest first."""
        sides = len(faces)
        if not 1 <= sides <= 256:
            raise ValueError(f"a die has from 1 to 256 sides, not {sides}")
        fair = 256 - 256 % sides  # bytes from here up would favour the low faces
        thrown: list[int] = []
        while len(thrown) < dice:
            place = self._used % _BLOCK
            if place == 0:
                self._block = derive(self._key, "dice", self._stream, self._used // _BLOCK)
            self._used += 1
            if (byte := self._block[place]) < fair:
                thrown.append(faces[byte % sides])
        thrown.sort()
        return thrown
