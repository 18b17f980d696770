"""Block-sparse Jacobians on the GPU or the CPU: CRS, products, the Schur complement and the step.

Arrays are NumPy's, PyTorch's, CuPy's or JAX's, or anything with DLPack or the buffer protocol.
"""

from ._context import Context
from ._conversions import Crs, PartitionedCrs, to_csr
from ._elimination import SchurComplement, SchurMatrix, StepResult, StepSolver
from ._errors import (
    CudaError,
    Error,
    InvalidArgument,
    InvalidLayout,
    NotPositiveDefinite,
    OutOfMemory,
    Overflow,
)
from ._layout import Assembler, BlockLayout, Selection
from ._products import BlockMatrix, Operator, Weigher
from ._stored import CrsRef
from ._sums import BlockDiagonal, ColumnNorms, NormalMatrix

__all__ = [
    "Assembler",
    "BlockDiagonal",
    "BlockLayout",
    "BlockMatrix",
    "ColumnNorms",
    "Context",
    "Crs",
    "CrsRef",
    "CudaError",
    "Error",
    "InvalidArgument",
    "InvalidLayout",
    "NormalMatrix",
    "NotPositiveDefinite",
    "Operator",
    "OutOfMemory",
    "Overflow",
    "PartitionedCrs",
    "SchurComplement",
    "SchurMatrix",
    "Selection",
    "StepResult",
    "StepSolver",
    "Weigher",
    "to_csr",
]
