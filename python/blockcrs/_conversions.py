"""J, or part of it, as CRS."""

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._call import Call
from ._checks import integer, is_wide, widths
from ._context import Context
from ._errors import InvalidArgument
from ._layout import WHOLE, BlockLayout, Bsr, Selection, core_selection, plan
from ._libraries import Array, Sparse
from ._stored import CrsRef, Storage


def to_csr(
    bsr: Sparse, *, index_dtype: DTypeLike | None = None, context: Context | None = None
) -> Sparse:
    """SciPy's or PyTorch's BSR matrix as the same library's CSR, on the same device.

    The result is the caller's own. Its indices are of `index_dtype`, or by default of the BSR's
    type, or of int64 where they need it. Values that are not float32 or float64 become one
    of those. A block must not appear twice: see SciPy's `sum_duplicates`. For new values in the
    same pattern, `Crs` is quicker.
    """
    row_offsets, col_blocks, values, (rows, cols), num_col_blocks = Bsr.of(bsr)
    # PyTorch keeps a transpose's cells so.
    column_major = not isinstance(values, np.ndarray) and values.stride(1) < values.stride(2)
    call = Call.where(context, (row_offsets, col_blocks))
    first_cell = call.indices(row_offsets, "row_offsets")
    blocks = call.indices(col_blocks, "col_blocks")
    cells = call.take(values.mT if column_major else values, "values")
    if len(values) != blocks.size:
        raise InvalidArgument(f"values has {len(values)} cells, not {blocks.size}")
    shape, size = (max(first_cell.size - 1, 0) * rows, num_col_blocks * cols), cells.core.size
    if index_dtype is None:
        wide = col_blocks.itemsize == 8 or max(*shape, size) >= 2**31
    else:
        wide = is_wide(index_dtype, "index_dtype", "int")
    indices = cells.kind()._replace(wide=wide)
    offsets = call.new(shape[0] + 1, indices, integral=True)
    columns = call.new(size, indices, integral=True)
    entries = call.new(size, cells.kind())
    call.run(
        _core.write_crs,
        call.context._core,
        integer(rows, "a cell's height"),
        integer(cols, "a cell's width"),
        column_major,
        integer(num_col_blocks, "num_col_blocks"),
        first_cell,
        blocks,
        cells.core,
        offsets.core,
        columns.core,
        entries.core,
    )
    return cells.library.csr(shape, (offsets.native, columns.native, entries.native), like=bsr)


class _Conversions:
    def __init__(
        self, layout: BlockLayout, selections: list[Selection], sizes: _core.Widths, scaling: bool
    ) -> None:
        self._layout = layout
        parts = [core_selection(selection) for selection in selections]
        self._scaling = bool(scaling)
        self._core = plan(layout, _core.Conversions, parts, sizes, self._scaling)
        self._storage = Storage(layout.context, self._core)

    def _update(self, values: Array, column_scale: Array | None) -> None:
        if column_scale is not None and not self._scaling:
            raise InvalidArgument("column_scale needs a matrix made with scaling=True")
        call = self._storage.change()
        cells = self._layout._values(call, values)
        scale = call.optional(column_scale, "column_scale", self._layout._num_cols)
        call.run(self._core.update, cells.core, scale)


class Crs(_Conversions, CrsRef):
    """J, or a selection of it, as CRS: the structure once, and values many times.

    With `scaling`, an update may scale the columns.
    """

    def __init__(
        self,
        layout: BlockLayout,
        selection: Selection = WHOLE,
        *,
        dtype: DTypeLike = np.float64,
        index_dtype: DTypeLike = np.int32,
        scaling: bool = False,
    ) -> None:
        _Conversions.__init__(self, layout, [selection], widths(dtype, index_dtype), scaling)
        CrsRef.__init__(self, self._storage, self._core.views(0))

    def update(self, values: Array, column_scale: Array | None = None) -> None:
        """Copies from the layout's whole value array. The scale is over all of J's columns."""
        self._update(values, column_scale)
        self._missing = None


class PartitionedCrs(_Conversions):
    """`e`, the first `num_e_blocks` column blocks, and `f`, the rest; or both transposed."""

    def __init__(
        self,
        layout: BlockLayout,
        num_e_blocks: int,
        *,
        transposed: bool = False,
        dtype: DTypeLike = np.float64,
        index_dtype: DTypeLike = np.int32,
        scaling: bool = False,
    ) -> None:
        parts = [Selection(0, num_e_blocks, transposed), Selection(num_e_blocks, None, transposed)]
        super().__init__(layout, parts, widths(dtype, index_dtype), scaling)
        self.e = CrsRef(self._storage, self._core.views(0))
        self.f = CrsRef(self._storage, self._core.views(1))

    def update(self, values: Array, column_scale: Array | None = None) -> None:
        """Fills both, as `Crs.update` does."""
        self._update(values, column_scale)
        self.e._missing = self.f._missing = None
