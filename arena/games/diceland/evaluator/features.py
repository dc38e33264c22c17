"""How Diceland's network reads a board. It gives the chance of the player who attacks next.

1. Each hexagon takes the maximum of six learned vectors, one for each of its *wedges*. A wedge is the
   hexagon and two of its neighbours that touch each other, which is where a combined attack happens.
2. Three times over, each hexagon mixes its vector with the sum of its neighbours' vectors.
3. The sum and the maximum over all hexagons go to the dense layers, with some totals for the whole board.

While dice are being placed, the next attacker is whoever would open if both kept their lowest two dice.
"""

from itertools import combinations_with_replacement

import numpy as np

from arena.games.diceland.evaluator.boards import FACES, Boards
from arena.learning.network import Array, Backward, Inputs, Weights

# A cell is a die's signed pips, 0 if the hexagon is empty, or one of these. As an index it is modulo CELLS.
_EDGE = 7  # off the field
_OURS_NEXT, _THEIRS_NEXT = 8, 9  # not filled yet, by who places the next die
CELLS = 16
PAIRS = list(combinations_with_replacement(range(CELLS), 2))  # a wedge's two neighbours, in either order
_PAIR = np.array([PAIRS.index((min(a, b), max(a, b))) for a in range(CELLS) for b in range(CELLS)], np.int16)

MIXINGS = ("mixing0", "mixing1", "mixing2")  # the names of the weights of step 2
TOTALS = 24  # the columns of `_totals`, and then those that `placing_inputs` adds


def fighting_inputs(boards: Boards) -> Inputs:
    """Return the network's inputs for boards on which the player is about to attack."""
    return _inputs(boards, _totals(abs(boards.pips).sum(1), boards.pips.sum(1), np.sign(boards.pips).sum(1)))


def placing_inputs(boards: Boards, hands: Array) -> tuple[Inputs, Array]:
    """Return the network's inputs while dice are placed, and whether the next to place would attack first.

    `hands` counts the dice in hand by board, side and face. The side that is about to place comes first.
    """
    empty = boards.pips == 0
    first = np.where(empty.sum(1) % 2, -1, 1)  # 1 for the side that placed first, which wins a tie to open
    opens = 2 * (lowest_two(hands[:, 0]) - lowest_two(hands[:, 1])) @ FACES + first > 0
    side = np.where(opens, 1, -1)
    hands = np.where(opens[:, None, None], hands, hands[:, ::-1])
    pips, first = boards.pips * side[:, None], first * side
    cells = np.where(empty, np.where(opens, _OURS_NEXT, _THEIRS_NEXT)[:, None], pips).astype(np.int8)

    to_place = (hands - lowest_two(hands)) * FACES
    all_pips = abs(pips).sum(1) + to_place.sum((1, 2))
    totals = _totals(all_pips, pips.sum(1) + (to_place[:, 0] - to_place[:, 1]).sum(1), np.zeros(len(pips)))
    # The opener's lead in leftovers if both keep low dice, if only the enemy keeps high ones, and if both do.
    low, high = lowest_two(hands) @ FACES, lowest_two(hands[..., ::-1]) @ FACES[::-1]
    leads = np.column_stack([low[:, 0] - low[:, 1], low[:, 0] - high[:, 1], high[:, 0] - high[:, 1]])
    leads = leads + first[:, None] / 2
    in_hand = np.column_stack([to_place.reshape(-1, 12) * totals[:, :1], first, leads / 4, np.sign(leads)])
    totals[:, -in_hand.shape[1] :] = in_hand * empty.any(1)[:, None]
    return _inputs(boards.with_pips(cells), totals), opens


def lowest_two(hands: Array) -> Array:
    """Return each hand's lowest two dice. Both the hands and the result count dice by face."""
    return np.asarray(np.diff(np.minimum(hands.cumsum(-1), 2), prepend=0))


def _totals(all_pips: Array, pip_lead: Array, dice_lead: Array) -> Array:
    """Return the network's inputs that describe a whole board, such as the leads in pips and in dice.

    The first column is the factor by which the encoder scales its sums over the hexagons.
    """
    totals, scale = np.zeros((len(all_pips), TOTALS), np.float32), all_pips**-0.5
    columns = scale, 2 * pip_lead * scale, 2 * dice_lead * scale, np.sign(pip_lead), np.sign(dice_lead)
    totals[:, : len(columns)] = np.transpose(columns)
    return totals


def _inputs(cells: Boards, totals: Array) -> Inputs:
    ring = np.moveaxis(cells.around(_EDGE) & CELLS - 1, 2, 1).astype(np.int16, order="C")
    centres = (cells.pips & CELLS - 1).astype(np.int16) * len(PAIRS)
    wedges = centres[:, None] + _PAIR.take(ring * CELLS + ring[:, [1, 2, 3, 4, 5, 0]])
    return wedges, cells.fields.touching[cells.field], totals


def encode(weights: Weights, inputs: Inputs) -> tuple[Array, Backward]:
    """Turn each board into a row of numbers for the network's dense layers, by the module's three steps.

    Also return the function that gives the gradients of this encoder's weights. Each matrix product involves
    one board only, so that its rounding does not depend on the batch.
    """
    wedges, touching, totals = inputs
    width, scale = weights["wedges"].shape[-1], totals[:, :1]
    table = weights["wedges"].reshape(-1, width)
    first = table.take(wedges[:, 0], 0)
    for side in range(1, 6):
        np.maximum(first, table.take(wedges[:, side], 0), out=first)
    zero = np.zeros_like(first[0])  # numpy compares with an array several times faster than with a scalar
    layers, additions = [np.maximum(first, zero, out=first)], []
    for name in MIXINGS:
        addition = touching @ (layers[-1] @ weights[name][width:])
        addition += layers[-1] @ weights[name][:width]
        additions.append(np.maximum(addition, zero, out=addition))
        layers.append(layers[-1] + addition)
    by_hexagon = np.ascontiguousarray(layers[-1].swapaxes(0, 1))
    highest = by_hexagon.max(0)

    def backward(slope: Array) -> Weights:
        gradients = {}
        of_sum, of_highest = slope[:, None, :width] * scale[:, None], slope[:, None, width : 2 * width]
        ties = (by_hexagon == highest).sum(0, dtype=slope.dtype)
        slope = of_sum + of_highest / ties[:, None] * (layers[-1] == highest[:, None])
        for depth, name in reversed(list(enumerate(MIXINGS))):
            own = slope * (additions[depth] > 0)
            passed_on, before = touching @ own, layers[depth].reshape(-1, width).T
            gradients[name] = np.vstack([before @ each.reshape(-1, width) for each in (own, passed_on)])
            slope += own @ weights[name][:width].T.copy() + passed_on @ weights[name][width:].T.copy()
        slope *= layers[0] > 0
        gradients["wedges"] = _wedge_gradients(table, wedges, first, slope).reshape(weights["wedges"].shape)
        return gradients

    return np.concatenate([by_hexagon.sum(0) * scale, highest, totals], 1), backward


def _wedge_gradients(table: Array, wedges: Array, maxima: Array, slope: Array) -> Array:
    """Return the gradient of `table`, which holds a learned vector for each kind of wedge.

    Each of a hexagon's `maxima` passes its slope to the one wedge that it came from.
    """
    sources = np.zeros(maxima.shape, wedges.dtype)  # the kind of wedge behind each maximum
    for kinds in wedges.swapaxes(0, 1):
        np.maximum(sources, kinds[..., None] * (table.take(kinds, 0) == maxima), out=sources)
    places = sources.astype(int) * table.shape[1] + np.arange(table.shape[1])
    return np.bincount(places.ravel(), slope.ravel(), table.size).astype(slope.dtype)
