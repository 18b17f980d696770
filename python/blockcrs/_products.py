"""Products and weights, straight from the blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._borrower import Borrower
from ._call import Call, Operand
from ._errors import InvalidArgument
from ._layout import WHOLE, BlockLayout, Selection, core_selection, plan
from ._libraries import Array


class Operator:
    """A matrix known by its products. SciPy's iterative solvers take it as it is."""

    dtype: np.dtype[Any] = np.dtype(np.float64)
    __array_ufunc__ = None  # So that NumPy does not take it for an array of one object.

    def __init__(
        self,
        shape: tuple[int, int],
        matvec: Callable[[Array], Array],
        rmatvec: Callable[[Array], Array],
    ) -> None:
        self.shape = shape
        self._products = matvec, rmatvec

    def matvec(self, x: Array) -> Array:
        """The product, as a new array of the same library and device as `x`."""
        return self._products[0](x)

    def rmatvec(self, x: Array) -> Array:
        """Likewise with the transpose."""
        return self._products[1](x)

    def __matmul__(self, x: Array) -> Array:
        return self.matvec(x)

    @property
    def T(self) -> "Operator":
        """The transpose. It sees later updates."""
        return Operator((self.shape[1], self.shape[0]), self.rmatvec, self.matvec)


def shaped(y: Operand, x: Operand, out: Array | None) -> Array:
    """A column's product is a column."""
    return y.native[:, None] if out is None and x.core.ndim == 2 else y.native


class BlockMatrix(Borrower, Operator):
    """A selection A of J over the caller's own value array: `a @ x` and `a.T @ y`."""

    def __init__(self, layout: BlockLayout, selection: Selection = WHOLE) -> None:
        Borrower.__init__(self, layout)
        self._core = plan(layout, _core.BlockMatrix, core_selection(selection))
        self.shape = self._core.num_rows, self._core.num_cols

    def update(self, values: Array) -> None:
        """Takes the layout's whole value array. Call it again whenever the values change.

        It borrows an array on its own device, and copies any other.
        """
        call = Call(self._layout.context)
        cells = self._layout._values(call, values)
        self._hold(call, cells, lambda: self._core.update(cells.core))

    def matvec(
        self, x: Array, *, out: Array | None = None, alpha: float = 1.0, beta: float = 0.0
    ) -> Array:
        """αAx as a new array like `x`; or αAx + β·out, written to `out`."""
        call, vector, y = self._operands(x, self.shape[0], out)
        call.run(self._core.multiply, vector.core, y.core, alpha, _checked(beta, out))
        return shaped(y, vector, out)

    def rmatvec(
        self, x: Array, *, out: Array | None = None, alpha: float = 1.0, beta: float = 0.0
    ) -> Array:
        """Likewise with Aᵀ."""
        call, vector, y = self._operands(x, self.shape[1], out)
        call.run(self._core.multiply_transposed, vector.core, y.core, alpha, _checked(beta, out))
        return shaped(y, vector, out)

    def normal(self, d: Array | None = None) -> Operator:
        """AᵀA + D², whose product reads the values once.

        `d` is over J's columns, or A's. Like the values, it is read at each product.
        """

        def multiply(x: Array) -> Array:
            call, vector, y = self._operands(x, self.shape[1], None)
            call.run(
                self._core.multiply_normal, vector.core, y.core, call.optional(d, "d", y.core.size)
            )
            return shaped(y, vector, None)

        return Operator((self.shape[1], self.shape[1]), multiply, multiply)


def _checked(beta: float, out: Array | None) -> float:
    if beta and out is None:
        raise InvalidArgument("beta needs out")
    return beta


class Weigher:
    """Makes J into L W J C, and r into L W r.

    L has a number for each row block, such as √ρ′ of a robust loss. W has a square matrix for each,
    row-major, one after another; it needs `row_matrices=True` here. C has a number for each column.
    Any may be left out. A result is new, or is written to `out`, which may be the input.
    """

    def __init__(self, layout: BlockLayout, *, row_matrices: bool = False) -> None:
        self._layout = layout
        self._core = plan(layout, _core.Weigher.make, bool(row_matrices))

    def weigh_values(
        self,
        values: Array,
        *,
        row_factors: Array | None = None,
        row_matrices: Array | None = None,
        column_scale: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """L W J C, in the shape of `values`. Gaps between cells are 0, or as `out` has them."""
        call = Call(self._layout.context)
        cells = self._layout._values(call, values)
        weights = row_factors, row_matrices, column_scale
        return self._weigh(self._core.weigh_values, call, cells, weights, out)

    def weigh_residuals(
        self,
        residuals: Array,
        *,
        row_factors: Array | None = None,
        row_matrices: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """L W r, in the shape of `residuals`."""
        call = Call(self._layout.context)
        vector = call.vector(residuals, "residuals", self._layout.num_row_blocks)
        weights = row_factors, row_matrices, None
        return self._weigh(self._core.weigh_residuals, call, vector, weights, out)

    def _weigh(
        self,
        weigh: Callable[..., None],
        call: Call,
        source: Operand,
        weights: tuple[Array, Array, Array],
        out: Array | None,
    ) -> Array:
        factors, matrices, scale = weights
        size, layout = source.core.size, self._layout._core
        result = call.new(size, source.kind()) if out is None else call.out(out, size)
        if out is None and size > layout.num_nonzeros:
            result.library.clear(result.native)
        call.run(
            weigh,
            source.core,
            result.core,
            call.optional(factors, "row_factors", layout.num_row_blocks),
            call.optional(matrices, "row_matrices", layout.num_rows, layout.num_row_blocks),
            call.optional(scale, "column_scale", layout.num_cols),
        )
        return result.native.reshape(source.core.shape) if out is None else out
