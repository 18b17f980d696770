"""Where a matrix has cells, and where their values lie."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Concatenate, NamedTuple

from . import _core
from ._call import Call, Operand, P, R
from ._checks import instance, integer
from ._context import Context
from ._errors import InvalidArgument
from ._libraries import Array, Sparse

_TO_THE_END = 2**31 - 1


@dataclass(frozen=True)
class Selection:
    """Some column blocks, as a matrix of their own or as its transpose. By default, all of J."""

    first_col_block: int = 0
    end_col_block: int | None = None
    transposed: bool = False

    @classmethod
    def e(cls, num_e_blocks: int) -> "Selection":
        """The first `num_e_blocks` column blocks."""
        return cls(0, num_e_blocks)

    @classmethod
    def f(cls, num_e_blocks: int) -> "Selection":
        """The rest."""
        return cls(num_e_blocks)

    @property
    def T(self) -> "Selection":
        """The transpose."""
        return replace(self, transposed=not self.transposed)


def core_selection(selection: Selection) -> _core.Selection:
    end = instance(selection, Selection, "selection").end_col_block
    return _core.Selection(
        integer(selection.first_col_block, "a selection's first column block"),
        _TO_THE_END if end is None else integer(end, "a selection's end"),
        bool(selection.transposed),
    )


WHOLE = Selection()


class Bsr(NamedTuple):
    """The parts of SciPy's or PyTorch's BSR matrix."""

    row_offsets: Array
    col_blocks: Array
    values: Array
    cell_shape: tuple[int, int]
    num_col_blocks: int

    @classmethod
    def of(cls, bsr: Sparse) -> "Bsr":
        if getattr(bsr, "format", None) == "bsr":
            arrays = bsr.indptr, bsr.indices, bsr.data
        elif str(getattr(bsr, "layout", None)) != "torch.sparse_bsr":
            found = getattr(bsr, "layout", type(bsr).__name__)
            raise TypeError(f"expected SciPy's or PyTorch's BSR, not {found}")
        elif bsr.dim() != 2:
            raise InvalidArgument(f"a BSR tensor must have 2 dimensions, not {bsr.dim()}")
        elif bsr.requires_grad:
            raise InvalidArgument("the matrix requires a gradient: detach() it")
        else:
            arrays = bsr.crow_indices(), bsr.col_indices(), bsr.values()
        _, rows, cols = arrays[2].shape
        return cls(*arrays, (rows, cols), bsr.shape[1] // max(cols, 1))


def check_cells(values: _core.Array, count: int, layout: _core.Layout) -> None:
    """For values that are not flat: they must be `count` cells along the first axis."""
    rows, cols = layout.stored_cell
    if not layout.num_values == layout.num_nonzeros == layout.num_cells * rows * cols:
        raise InvalidArgument(
            f"values has shape {values.shape}, but must be flat: "
            "the layout has blocks of several sizes, or gaps"
        )
    if count and values.shape not in ((count, rows, cols), (count, rows * cols)):
        raise InvalidArgument(f"values has shape {values.shape}, not {count, rows, cols} or flat")


class BlockLayout:
    """The grid of a block-sparse matrix. It is validated once, copied, and never changes.

    Row block r has the cells from `first_cell[r]` up to `first_cell[r + 1]`, whose column blocks
    are in `cell_col_blocks`, in any order. Their values are packed in that order, unless
    `cell_positions` says where each starts. A cell is row-major unless `column_major` is set.

    Everything made from the layout runs on `context`. By default that is the GPU which any of
    these arrays is on, or else the CPU. Raises InvalidLayout if they describe no matrix.
    """

    def __init__(
        self,
        row_block_sizes: Array,
        col_block_sizes: Array,
        first_cell: Array,
        cell_col_blocks: Array,
        cell_positions: Array | None = None,
        *,
        column_major: bool = False,
        context: Context | None = None,
    ) -> None:
        arrays = row_block_sizes, col_block_sizes, first_cell, cell_col_blocks, cell_positions
        call = Call.where(context, arrays)
        positions = (
            None if cell_positions is None else call.indices(cell_positions, "cell_positions")
        )
        core = call.run(
            _core.Layout.from_arrays,
            call.context._core,
            call.indices(row_block_sizes, "row_block_sizes"),
            call.indices(col_block_sizes, "col_block_sizes"),
            call.indices(first_cell, "first_cell"),
            call.indices(cell_col_blocks, "cell_col_blocks"),
            positions,
            bool(column_major),
        )
        if positions is not None and positions.size != core.num_cells:
            raise InvalidArgument(f"cell_positions has 0 entries, not {core.num_cells}")
        self._adopt(core, call.context, packed=cell_positions is None)

    @classmethod
    def from_bsr(cls, bsr: Sparse, *, context: Context | None = None) -> "BlockLayout":
        """That of SciPy's or PyTorch's BSR matrix, for its `data` or `values()`."""
        row_offsets, col_blocks, _, cell_shape, num_col_blocks = Bsr.of(bsr)
        return cls.from_bsr_arrays(
            row_offsets, col_blocks, cell_shape, num_col_blocks, context=context
        )

    @classmethod
    def from_bsr_arrays(
        cls,
        row_offsets: Array,
        col_blocks: Array,
        cell_shape: tuple[int, int],
        num_col_blocks: int,
        *,
        base: int = 0,
        column_major: bool = False,
        context: Context | None = None,
    ) -> "BlockLayout":
        """Cells of one shape, as cuSPARSE keeps them. Both arrays count from `base`, 0 or 1."""
        call = Call.where(context, (row_offsets, col_blocks))
        rows, cols = cell_shape
        core = call.run(
            _core.Layout.from_bsr,
            call.context._core,
            integer(rows, "a cell's height"),
            integer(cols, "a cell's width"),
            bool(column_major),
            integer(num_col_blocks, "num_col_blocks"),
            call.indices(row_offsets, "row_offsets"),
            call.indices(col_blocks, "col_blocks"),
            integer(base, "base"),
        )
        return cls.__new__(cls)._adopt(core, call.context)

    @property
    def context(self) -> Context:
        """Where the layout is, and where all that is made from it runs."""
        return self._context

    @property
    def shape(self) -> tuple[int, int]:
        """J's rows and columns."""
        return self._core.num_rows, self._core.num_cols

    @property
    def num_row_blocks(self) -> int:
        """Those of size 0 included."""
        return self._core.num_row_blocks

    @property
    def num_col_blocks(self) -> int:
        """Those of size 0 included."""
        return self._core.num_col_blocks

    @property
    def num_cells(self) -> int:
        """Those with no entries included."""
        return self._core.num_cells

    @property
    def num_nonzeros(self) -> int:
        """The entries of all the cells."""
        return self._core.num_nonzeros

    @property
    def num_values(self) -> int:
        """The length of a value array: the non-zeros, and any gaps between cells."""
        return self._core.num_values

    def __repr__(self) -> str:
        return f"<blockcrs.BlockLayout {self.shape}, {self.num_cells} cells>"

    def _adopt(self, core: _core.Layout, context: Context, packed: bool = True) -> "BlockLayout":
        self._core = core
        self._context = context
        self._packed = packed
        self._num_values = core.num_values
        self._num_cols = core.num_cols
        return self

    def _values(self, call: Call, values: Array) -> Operand:
        operand = call.take(values, "values")
        core = operand.core
        if core.ndim != 1:
            check_cells(core, self._core.num_cells, self._core)
        if core.size > self._num_values and self._packed:
            raise InvalidArgument(f"values has {core.size} entries, not {self._num_values}")
        return operand


def plan(
    layout: BlockLayout,
    make: Callable[Concatenate[_core.Layout, P], R],
    *args: P.args,
    **kwargs: P.kwargs,
) -> R:
    """Makes one of the core's objects for the layout."""
    call = Call(instance(layout, BlockLayout, "layout").context)
    return call.run(make, layout._core, *args, **kwargs)


class Assembler:
    """Makes a layout, and then its values, from (row block, column block) pairs.

    They may come in any order, and repeat. `layout` has each cell once. The other arguments are
    as for BlockLayout.
    """

    def __init__(
        self,
        row_block_sizes: Array,
        col_block_sizes: Array,
        cell_row_blocks: Array,
        cell_col_blocks: Array,
        *,
        column_major: bool = False,
        context: Context | None = None,
    ) -> None:
        arrays = row_block_sizes, col_block_sizes, cell_row_blocks, cell_col_blocks
        call = Call.where(context, arrays)
        row_blocks = call.indices(cell_row_blocks, "cell_row_blocks")
        self._num_cells = row_blocks.size
        self._core = call.run(
            _core.Assembler.make,
            call.context._core,
            call.indices(row_block_sizes, "row_block_sizes"),
            call.indices(col_block_sizes, "col_block_sizes"),
            row_blocks,
            call.indices(cell_col_blocks, "cell_col_blocks"),
            bool(column_major),
        )
        self.layout = BlockLayout.__new__(BlockLayout)._adopt(self._core.layout, call.context)

    def sum(self, values: Array) -> Array:
        """The layout's values, from a cell for each pair. Repeats are added in a fixed order."""
        call = Call(self.layout.context)
        cells = call.take(values, "values")
        if cells.core.ndim != 1:
            check_cells(cells.core, self._num_cells, self.layout._core)
        sums = call.new(self.layout.num_values, cells.kind())
        call.run(self._core.sum, cells.core, sums.core)
        return sums.native
