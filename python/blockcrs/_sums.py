"""Parts of AᵀA, where A is a selection of J that is not transposed."""

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._call import Call, Kind
from ._checks import widths
from ._errors import InvalidArgument, NotPositiveDefinite
from ._layout import WHOLE, BlockLayout, Selection, core_selection, plan
from ._libraries import Array
from ._stored import CrsRef, Storage, copy_of


def _plan(
    layout: BlockLayout, selection: Selection, shape: _core.SumShape, sizes: _core.Widths
) -> _core.Sum:
    return plan(layout, _core.Sum.make, core_selection(selection), shape, sizes)


class ColumnNorms:
    """The squared norm of each column of A."""

    def __init__(
        self, layout: BlockLayout, selection: Selection = WHOLE, *, dtype: DTypeLike = np.float64
    ) -> None:
        self._layout = layout
        self._core = _plan(layout, selection, _core.SumShape.DIAGONAL, widths(dtype, np.int64))
        self._kind: Kind | None = None

    def update(self, values: Array) -> None:
        """From the layout's whole value array."""
        call = Call(self._layout.context)
        cells = self._layout._values(call, values)
        call.run(self._core.update, cells.core, None)
        self._kind = cells.kind()

    def squared(self) -> Array:
        """A new array, of the same library and device as the last values."""
        if self._kind is None:
            raise InvalidArgument("squared needs an update before it")
        return copy_of(self._core.views()[3], self._layout.context, self._kind)


class _Sum(CrsRef):
    def __init__(self, layout: BlockLayout, core: _core.Sum) -> None:
        super().__init__(Storage(layout.context, core), core.views())
        self._layout = layout
        self._core = core

    def update(self, values: Array, d: Array | None = None) -> None:
        """From the layout's whole value array. `d` has an entry for each column of A."""
        call = self._storage.change()
        cells = self._layout._values(call, values)
        call.run(self._core.update, cells.core, call.optional(d, "d", self.shape[0]))
        self._missing = None

    def set_diagonal(self, d: Array | None) -> None:
        """Replaces D, or removes it, and keeps the product of the last update."""
        call = self._storage.change()
        call.run(self._core.set_diagonal, call.optional(d, "d", self.shape[0]))


class NormalMatrix(_Sum):
    """AᵀA + D², with every diagonal entry present: the lower triangle, or with `full` both."""

    def __init__(
        self,
        layout: BlockLayout,
        selection: Selection = WHOLE,
        *,
        full: bool = False,
        dtype: DTypeLike = np.float64,
        index_dtype: DTypeLike = np.int32,
    ) -> None:
        shape = _core.SumShape.FULL if full else _core.SumShape.LOWER
        super().__init__(layout, _plan(layout, selection, shape, widths(dtype, index_dtype)))


class BlockDiagonal(_Sum):
    """The diagonal blocks of AᵀA + D², one for each column block, and their `inverse`."""

    def __init__(
        self,
        layout: BlockLayout,
        selection: Selection = WHOLE,
        *,
        dtype: DTypeLike = np.float64,
        index_dtype: DTypeLike = np.int32,
    ) -> None:
        shape = _core.SumShape.BLOCK_DIAGONAL
        super().__init__(layout, _plan(layout, selection, shape, widths(dtype, index_dtype)))
        self.inverse = CrsRef(self._storage, self._core.inverse_views())
        self.inverse._missing = "invert"

    def invert(self) -> CrsRef:
        """Fills `inverse`, and returns it.

        Raises NotPositiveDefinite for the first block that has none. Such blocks' inverses are
        then zero, and the others are right.
        """
        try:
            self._storage.change().run(self._core.invert)
        except NotPositiveDefinite:
            self.inverse._missing = None
            raise
        self.inverse._missing = None
        return self.inverse
