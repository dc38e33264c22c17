"""The network of model/__init__.py in numpy, for many boards at once."""

from typing import NamedTuple

import numpy as np

from arena.games.diceland.evaluator.boards import Array, Boards
from arena.games.diceland.model import CELLS, EDGE, FACTS, LEAD, OURS_NEXT, PAIRS, THEIRS_NEXT

FACES = np.arange(1, 7)
_HEXAGONS_AT_ONCE = 2048  # so that the layers stay in the processor's cache
_PAIR = np.array([PAIRS.index((min(a, b), max(a, b))) for a in range(CELLS) for b in range(CELLS)], np.int16)


class Layers(NamedTuple):
    """Every step from the boards to the chances, as training needs them."""

    wedges: Array
    touching: Array
    near: Array
    far: Array
    pooled: Array
    last: Array
    chances: Array


class Network:
    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights

    def fighting(self, boards: Boards) -> Array:
        """The chance of the player who is about to attack."""
        return self.chances(boards, fight_facts(boards))

    def placing(self, boards: Boards, hands: Array) -> Array:
        """The chance of the player who is about to place. `hands` counts their faces, then the enemy's."""
        cells, facts, opens = as_opener_sees(boards, hands)
        chances = self.chances(cells, facts)
        return np.where(opens, chances, 1 - chances)

    def chances(self, cells: Boards, facts: Array) -> Array:
        chances, step = np.empty(len(cells)), _HEXAGONS_AT_ONCE // cells.pips.shape[1]
        for start in range(0, len(cells), step):
            rows = slice(start, start + step)
            chances[rows] = self.layers(cells[rows], facts[rows]).chances
        return chances

    def layers(self, cells: Boards, facts: Array) -> Layers:
        # Every product is of one board's matrices, so that its rounding does not depend on the others.
        weights, touching = self.weights, cells.fields.touching[cells.field]
        ring = np.moveaxis(cells.around(EDGE) & CELLS - 1, 2, 0).astype(np.int16, order="C")
        centres = (cells.pips & CELLS - 1).astype(np.intp) * len(PAIRS)
        wedges = centres + _PAIR.take(ring * CELLS + ring[[1, 2, 3, 4, 5, 0]])
        own = weights["wedges"].take(wedges[0], 0)
        for wedge in wedges[1:]:
            own += weights["wedges"].take(wedge, 0)
        np.maximum(own, 0, out=own)
        near = np.concatenate([own, touching @ own], 2)
        far = np.maximum(near @ weights["mixing"], 0)
        by_hexagon = np.ascontiguousarray(far.swapaxes(0, 1))
        pooled = np.concatenate([by_hexagon.sum(0) * facts[:, 1:2], by_hexagon.max(0), facts], 1)
        last = np.maximum(pooled[:, None] @ weights["last"], 0)[:, 0]
        odds = (last * weights["output"]).sum(1, dtype=float) + LEAD * facts[:, 2]
        return Layers(wedges, touching, near, far, pooled, last, chances=0.5 + 0.5 * np.tanh(odds / 2))


def fight_facts(boards: Boards) -> Array:
    facts = np.zeros((len(boards), FACTS), np.float32)
    facts[:, 0], facts[:, 1] = 1, abs(boards.pips).sum(1) ** -0.5
    facts[:, 2] = boards.pips.sum(1) * facts[:, 1]
    return facts


def as_opener_sees(boards: Boards, hands: Array) -> tuple[Boards, Array, Array]:
    """The cells and the facts while dice are placed, and whether the player to place would attack first."""
    empty = boards.pips == 0
    first = np.where(empty.sum(1) % 2, -1, 1)
    opens = 2 * (lowest_two(hands[:, 0]) - lowest_two(hands[:, 1])) @ FACES + first > 0
    side = np.where(opens, 1, -1)
    hands = np.where(opens[:, None, None], hands, hands[:, ::-1])
    pips, first = boards.pips * side[:, None], first * side
    cells = np.where(empty, np.where(opens, OURS_NEXT, THEIRS_NEXT)[:, None], pips)

    to_place = (hands - lowest_two(hands)) * FACES
    scale = (abs(pips).sum(1) + to_place.sum((1, 2))) ** -0.5
    lead = pips.sum(1) + (to_place[:, 0] - to_place[:, 1]).sum(1)
    low, high = lowest_two(hands) @ FACES, lowest_two(hands[..., ::-1]) @ FACES[::-1]
    bids = np.column_stack([low[:, 0] - low[:, 1], low[:, 0] - high[:, 1], high[:, 0] - high[:, 1]])
    bids = bids + first[:, None] / 2
    in_hand = np.column_stack([to_place.reshape(-1, 12) * scale[:, None], first, bids / 4, np.sign(bids)])
    facts = np.column_stack([np.ones(len(boards)), scale, lead * scale, in_hand * empty.any(1)[:, None]])
    return boards.showing(cells.astype(np.int8)), facts.astype(np.float32), opens


def lowest_two(hands: Array) -> Array:
    """Of hands that count their faces."""
    return np.asarray(np.diff(np.minimum(hands.cumsum(-1), 2), prepend=0))
