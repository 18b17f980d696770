"""The Schur complement S = FᵀF + D_F² − FᵀE (EᵀE + D_E²)⁻¹ EᵀF, and the step.

E is the first `num_e_blocks` column blocks, and a row block has at most one cell in it. `d`, the
diagonal of D, has an entry for each column of J.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._borrower import Borrower
from ._call import Call, Kind
from ._checks import integer, widths
from ._errors import InvalidArgument
from ._layout import BlockLayout, plan
from ._libraries import Array
from ._products import Operator, shaped
from ._stored import CrsRef, Storage, copy_of


class _Elimination:
    """What both forms of S do with the system (JᵀJ + D²) x = b."""

    _core: _core.SchurMatrix | _core.SchurComplement

    def _read(self, name: str) -> tuple[Call, bool]:
        """A call, and whether S has 64 bits."""
        raise NotImplementedError

    def reduced_rhs(self, b: Array) -> Array:
        """The right-hand side of S x_F = reduced. `b` has an entry for each column of J."""
        call, wide = self._read("reduced_rhs")
        vector = call.vector(b, "b")
        reduced = call.new(self._core.num_f_cols, vector.kind(wide))
        call.run(self._core.reduced_rhs, vector.core, reduced.core)
        return reduced.native

    def back_substitute(self, b: Array, x_f: Array) -> Array:
        """x_E, the rest of x, from the same `b` and that system's solution."""
        call, wide = self._read("back_substitute")
        vector, solution = call.vector(b, "b"), call.vector(x_f, "x_f")
        x_e = call.new(self._core.num_e_cols, solution.kind(wide or vector.core.wide))
        call.run(self._core.back_substitute, vector.core, solution.core, x_e.core)
        return x_e.native


class SchurMatrix(CrsRef, _Elimination):
    """S as CRS, for a direct solver: the lower triangle, or with `full` both."""

    _core: _core.SchurMatrix

    def __init__(
        self,
        layout: BlockLayout,
        num_e_blocks: int,
        *,
        full: bool = False,
        dtype: DTypeLike = np.float64,
        index_dtype: DTypeLike = np.int32,
    ) -> None:
        sizes = widths(dtype, index_dtype)
        num_e_blocks = integer(num_e_blocks, "num_e_blocks")
        self._core = plan(layout, _core.SchurMatrix, num_e_blocks, bool(full), sizes)
        super().__init__(Storage(layout.context, self._core), self._core.views())
        self._layout = layout
        self._kind: Kind | None = None

    def update(self, values: Array, d: Array | None = None) -> None:
        """Forms S from the layout's whole value array, which it does not keep.

        Raises NotPositiveDefinite for the first E block that has no inverse. What depends on it
        is then NaN until a later call succeeds.
        """
        call = self._storage.change()
        cells = self._layout._values(call, values)
        self._kind = cells.kind()._replace(wide=self._views[3].wide)
        call.run(self._core.update, cells.core, call.optional(d, "d", self._layout._num_cols))
        self._missing = None

    def set_diagonal(self, d: Array | None) -> None:
        """Likewise with another D, or none. It keeps the JᵀJ of the last update."""
        call = self._storage.change()
        call.run(self._core.set_diagonal, call.optional(d, "d", self._layout._num_cols))
        self._missing = None

    def to_dense(self) -> Array:
        """Both triangles, as a new array of the same library and device as the last values."""
        if self._kind is None:
            raise InvalidArgument("to_dense needs an update before it")
        call = Call(self._layout.context)
        dense = call.new(self.shape[0] ** 2, self._kind)
        call.run(self._core.write_dense, dense.core)
        return dense.native.reshape(self.shape)

    def _read(self, name: str) -> tuple[Call, bool]:
        return Call(self._layout.context), self._views[3].wide


class SchurComplement(Borrower, Operator, _Elimination):
    """S as an operator over the caller's own value array: `s @ x`. It is never formed."""

    _core: _core.SchurComplement

    def __init__(self, layout: BlockLayout, num_e_blocks: int) -> None:
        Borrower.__init__(self, layout)
        self._core = plan(layout, _core.SchurComplement, integer(num_e_blocks, "num_e_blocks"))
        self.shape = self._core.num_f_cols, self._core.num_f_cols

    def update(self, values: Array, d: Array | None = None) -> None:
        """Takes the values as `BlockMatrix.update` does.

        Raises NotPositiveDefinite for the first E block that has no inverse.
        """
        call = Call(self._layout.context)
        cells, diagonal = (
            self._layout._values(call, values),
            call.optional(d, "d", self._layout._num_cols),
        )
        self._hold(call, cells, lambda: self._core.update(cells.core, diagonal))

    def set_diagonal(self, d: Array | None) -> None:
        """Likewise with another D, or none, and without reading J."""
        call, _ = self._begin("set_diagonal")
        call.run(self._core.set_diagonal, call.optional(d, "d", self._layout._num_cols))

    def matvec(self, x: Array, *, out: Array | None = None) -> Array:
        """S·x, as a new array like `x`, or written to `out`."""
        call, vector, y = self._operands(x, self.shape[0], out)
        call.run(self._core.multiply, vector.core, y.core)
        return shaped(y, vector, out)

    def rmatvec(self, x: Array) -> Array:
        """The same, as S is symmetric."""
        return self.matvec(x)

    def diagonal_blocks(self) -> Array:
        """Those of S, one for each column block of F: row-major, one after another."""
        call, values = self._begin("diagonal_blocks")
        blocks = call.new(self._core.num_block_entries, values.kind())
        call.run(self._core.write_diagonal_blocks, blocks.core)
        return blocks.native

    def _read(self, name: str) -> tuple[Call, bool]:
        call, values = self._begin(name)
        return call, values.core.wide


@dataclass(frozen=True, eq=False)
class StepResult:
    """A step, and how its solve ended."""

    step: Array
    """A new array like the values. It is 0 if the solve failed."""
    iterations: int
    converged: bool
    """Whether a rule was met, rather than the limit or a failure."""
    failed: bool
    """Whether the input was not finite, or the system not positive definite."""
    status: str
    """Why it stopped, in words."""
    predicted_decrease: float
    """½‖r‖² − ½‖Jp + r‖², for the step p."""
    relative_residual: float
    """What `tolerance` bounds."""
    failed_block: int | None
    """A column block whose diagonal block was not positive definite."""


class StepSolver(Borrower):
    """Finds the step p that minimises ‖Jp + r‖² + ‖Dp‖².

    It runs preconditioned conjugate gradients on S, or with no E blocks on JᵀJ + D² itself.
    """

    def __init__(self, layout: BlockLayout, num_e_blocks: int = 0) -> None:
        super().__init__(layout)
        self._core = plan(layout, _core.StepSolver, integer(num_e_blocks, "num_e_blocks"))

    def solve(
        self,
        values: Array,
        residuals: Array,
        d: Array | None = None,
        *,
        tolerance: float = 1e-8,
        min_gain: float = 0.0,
        max_iterations: int = 500,
    ) -> StepResult:
        """`update`, and then `step`."""
        with self._layout.context._lock:
            self.update(values, residuals)
            return self.step(
                d, tolerance=tolerance, min_gain=min_gain, max_iterations=max_iterations
            )

    def update(self, values: Array, residuals: Array) -> None:
        """Takes the values as `BlockMatrix.update` does. The residuals are not kept."""
        call = Call(self._layout.context)
        cells = self._layout._values(call, values)
        r = call.vector(residuals, "residuals", self._layout.num_row_blocks)
        self._hold(call, cells, lambda: self._core.update(cells.core, r.core))
        self._kind = cells.kind(r.core.wide)

    def step(
        self,
        d: Array | None = None,
        *,
        tolerance: float = 1e-8,
        min_gain: float = 0.0,
        max_iterations: int = 500,
    ) -> StepResult:
        """Solves for the last update. After a rejected step, call it again with another `d`.

        It stops when the system's residual is `tolerance` of its right-hand side, when an iteration
        gains less than `min_gain` of the mean so far (trust regions take 0.1), or at the limit.
        """
        call, _ = self._begin("step")
        step = call.new(self._layout.shape[1], self._kind)
        diagonal = call.optional(d, "d", self._layout._num_cols)
        limit = integer(max_iterations, "max_iterations")
        end = call.run(self._core.solve, diagonal, step.core, tolerance, min_gain, limit)
        return StepResult(
            step.native,
            end.iterations,
            end.converged,
            end.failed,
            end.status,
            end.predicted_decrease,
            end.relative_residual,
            end.failed_block if end.failed_block >= 0 else None,
        )

    def damping(self, lambda_: float) -> Array:
        """Marquardt's d = √(λ · diag JᵀJ), with 1 for a column of zeros."""
        call, _ = self._begin("damping")
        d = call.new(self._layout.shape[1], self._kind)
        call.run(self._core.write_damping, lambda_, d.core)
        return d.native

    def gradient(self) -> Array:
        """Jᵀr as of the last update, as a new array."""
        self._begin("gradient")
        return copy_of(self._core.gradient(), self._layout.context, self._kind)
