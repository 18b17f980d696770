"""The extension module, from binding/. Its calls check their arrays, and take no lock."""

import enum
from collections.abc import Sequence
from typing import TypeAlias

class Array:
    def __init__(self, source: object, name: str, integral: bool, /) -> None: ...
    size: int
    ndim: int
    address: int
    shape: tuple[int, ...]
    wide: bool
    device: int

_Optional: TypeAlias = Array | None
_Views: TypeAlias = tuple[tuple[int, int], View, View, View]

class View:
    size: int
    wide: bool
    def export(self, device: int, owner: object, /) -> object: ...
    def copy_to(self, context: Context, target: Array, /) -> None: ...

def count_devices() -> int: ...
def current_device() -> int: ...

class Context:
    @staticmethod
    def cuda(device: int, stream: int | None, num_threads: int, /) -> Context: ...
    @staticmethod
    def cpu(num_threads: int, /) -> Context: ...
    device: int
    num_threads: int
    stream: int
    reserved_bytes: int
    def is_capturing(self) -> bool: ...
    def describe(self) -> str: ...
    def synchronize(self) -> None: ...
    def trim(self) -> None: ...
    def follow(self, stream: int, /) -> None: ...
    def lead(self, stream: int, /) -> None: ...

class Layout:
    @staticmethod
    def from_arrays(
        context: Context,
        heights: Array,
        widths: Array,
        first_cell: Array,
        col_blocks: Array,
        positions: _Optional,
        column_major: bool,
        /,
    ) -> Layout: ...
    @staticmethod
    def from_bsr(
        context: Context,
        rows: int,
        cols: int,
        column_major: bool,
        num_col_blocks: int,
        row_offsets: Array,
        col_blocks: Array,
        base: int,
        /,
    ) -> Layout: ...
    num_row_blocks: int
    num_col_blocks: int
    num_cells: int
    num_rows: int
    num_cols: int
    num_nonzeros: int
    num_values: int
    stored_cell: tuple[int, int]

class Assembler:
    @staticmethod
    def make(
        context: Context,
        heights: Array,
        widths: Array,
        row_blocks: Array,
        col_blocks: Array,
        column_major: bool,
        /,
    ) -> Assembler: ...
    layout: Layout
    def sum(self, values: Array, sums: Array, /) -> None: ...

class Selection:
    def __init__(self, first: int, end: int, transposed: bool, /) -> None: ...

class Widths:
    def __init__(self, scalar: bool, index: bool, /) -> None: ...

def write_crs(
    context: Context,
    rows: int,
    cols: int,
    column_major: bool,
    num_col_blocks: int,
    row_offsets: Array,
    col_blocks: Array,
    values: Array,
    crs_offsets: Array,
    columns: Array,
    crs_values: Array,
    /,
) -> None: ...

class Conversions:
    def __init__(
        self, layout: Layout, selections: Sequence[Selection], widths: Widths, scaling: bool, /
    ) -> None: ...
    def update(self, values: Array, column_scale: _Optional, /) -> None: ...
    def views(self, part: int, /) -> _Views: ...

class SumShape(enum.Enum):
    DIAGONAL = 0
    BLOCK_DIAGONAL = 1
    LOWER = 2
    FULL = 3

class Sum:
    @staticmethod
    def make(layout: Layout, selection: Selection, shape: SumShape, widths: Widths, /) -> Sum: ...
    def update(self, values: Array, d: _Optional, /) -> None: ...
    def set_diagonal(self, d: _Optional, /) -> None: ...
    def invert(self) -> None: ...
    def views(self) -> _Views: ...
    def inverse_views(self) -> _Views: ...

class _Schur:
    num_e_cols: int
    num_f_cols: int
    def update(self, values: Array, d: _Optional, /) -> None: ...
    def set_diagonal(self, d: _Optional, /) -> None: ...
    def reduced_rhs(self, b: Array, reduced: Array, /) -> None: ...
    def back_substitute(self, b: Array, x_f: Array, x_e: Array, /) -> None: ...

class SchurMatrix(_Schur):
    def __init__(
        self, layout: Layout, num_e_blocks: int, full: bool, widths: Widths, /
    ) -> None: ...
    def write_dense(self, dense: Array, /) -> None: ...
    def views(self) -> _Views: ...

class SchurComplement(_Schur):
    def __init__(self, layout: Layout, num_e_blocks: int, /) -> None: ...
    num_block_entries: int
    def multiply(self, x: Array, y: Array, /) -> None: ...
    def write_diagonal_blocks(self, blocks: Array, /) -> None: ...

class BlockMatrix:
    def __init__(self, layout: Layout, selection: Selection, /) -> None: ...
    num_rows: int
    num_cols: int
    def update(self, values: Array, /) -> None: ...
    def multiply(self, x: Array, y: Array, alpha: float, beta: float, /) -> None: ...
    def multiply_transposed(self, x: Array, y: Array, alpha: float, beta: float, /) -> None: ...
    def multiply_normal(self, x: Array, y: Array, d: _Optional, /) -> None: ...

class Weigher:
    @staticmethod
    def make(layout: Layout, matrices: bool, /) -> Weigher: ...
    def weigh_values(
        self,
        source: Array,
        out: Array,
        factors: _Optional,
        matrices: _Optional,
        scale: _Optional,
        /,
    ) -> None: ...
    def weigh_residuals(
        self,
        source: Array,
        out: Array,
        factors: _Optional,
        matrices: _Optional,
        scale: _Optional,
        /,
    ) -> None: ...

class StepResult:
    converged: bool
    failed: bool
    status: str
    iterations: int
    predicted_decrease: float
    relative_residual: float
    failed_block: int

class StepSolver:
    def __init__(self, layout: Layout, num_e_blocks: int, /) -> None: ...
    def update(self, values: Array, residuals: Array, /) -> None: ...
    def write_damping(self, factor: float, d: Array, /) -> None: ...
    def gradient(self) -> View: ...
    def solve(
        self, d: _Optional, step: Array, tolerance: float, min_gain: float, max_iterations: int, /
    ) -> StepResult: ...
