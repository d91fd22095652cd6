"""The memory of L-BFGS, and its two-loop recursion (Nocedal and Wright, algorithm 7.4)."""

import numpy as np

from ...compiled import vector_kernel
from ..vectors import Array, map_ranges

# Entries that stay in the first-level cache while every row of the history passes over them.
_BLOCK = 1024


class History:
    """The last moves s, and M y: the preconditioner times the gradient's change over each move.

    The recursion runs on their dot products alone. The long vectors are then read just twice an
    iteration, on threads: once for the products, and once to add up the direction.
    """

    def __init__(self, length: int, like: Array) -> None:
        self.rows = np.zeros((length, 2, like.size), like.dtype)
        self.products = np.zeros((length, length, 2))  # [i, j] holds s_i·y_j and y_i·M y_j
        self.order: list[int] = []  # the slots in use, oldest first

    def claim(self) -> Array:
        """Free a slot, and give its two rows to be filled with s and M y before `direction`."""
        unused = set(range(len(self.rows))).difference(self.order)
        self.order.append(min(unused) if unused else self.order.pop(0))
        return self.rows[self.order[-1]]

    def direction(self, gradient: Array, change: Array, scaled: Array) -> None:
        """Turn `scaled`, M times `gradient`, into the direction. `change` is the last y."""
        shares, scale = np.zeros((len(self.rows), 2)), 1.0
        used = max(self.order, default=-1) + 1
        rows = self.rows[:used].reshape(2 * used, gradient.size)

        def project(start: int, stop: int) -> Array:
            sums = np.zeros((2, shares.size))
            _project(start, stop, rows, gradient, change, sums)
            return sums.reshape(2, -1, 2)

        if self.order:
            on_gradient, on_change = np.sum(map_ranges(project, gradient.size), axis=0)
            newest = self.order[-1]
            self.products[:, newest], self.products[newest, :, 1] = on_change, on_change[:, 1]
            if not on_change[newest].min() > 0:  # flat along the move, or lost in rounding
                self.order.pop()
        if self.order:
            scale = self._recurse(on_gradient, shares)
        factors = np.append(-shares, -scale).astype(scaled.dtype)
        map_ranges(lambda start, stop: _combine(start, stop, rows, factors, scaled), scaled.size)

    def _recurse(self, on_gradient: Array, shares: Array) -> float:
        """Write each row's share of the inverse Hessian times the gradient. Returns M g's share."""
        order, (s_y, y_y) = self.order, np.moveaxis(self.products, 2, 0)
        alphas = np.zeros(len(shares))
        for slot in reversed(order):
            alphas[slot] = (on_gradient[slot, 0] - (s_y[slot] * alphas).sum()) / s_y[slot, slot]
        scale = s_y[order[-1], order[-1]] / y_y[order[-1], order[-1]]
        shares[:, 1] = -scale * alphas
        for slot in order:
            beta = scale * (on_gradient[slot, 1] - (y_y[slot] * alphas).sum())
            beta += (s_y[:, slot] * shares[:, 0]).sum()
            shares[slot, 0] = alphas[slot] - beta / s_y[slot, slot]
        return scale


@vector_kernel
def _project(start: int, stop: int, rows: Array, first: Array, second: Array, sums: Array) -> None:
    for block in range(start, stop, _BLOCK):
        for row in range(len(rows)):
            on_first = on_second = 0.0
            for index in range(np.uint64(block), np.uint64(min(block + _BLOCK, stop))):
                on_first += rows[row, index] * first[index]
                on_second += rows[row, index] * second[index]
            sums[0, row] += on_first
            sums[1, row] += on_second


@vector_kernel
def _combine(start: int, stop: int, rows: Array, factors: Array, out: Array) -> None:
    """out = factors[-1] * out + Σ factors[row] * rows[row]"""
    for block in range(start, stop, _BLOCK):
        indices = range(np.uint64(block), np.uint64(min(block + _BLOCK, stop)))
        own = factors[-1]
        for index in indices:
            out[index] *= own
        for row in range(0, len(rows), 2):
            of_move, of_change = factors[row], factors[row + 1]
            for index in range(np.uint64(block), np.uint64(min(block + _BLOCK, stop))):
                out[index] += of_move * rows[row, index] + of_change * rows[row + 1, index]
