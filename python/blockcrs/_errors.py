"""What the library raises. Each is also the built-in error of its kind."""


class Error(Exception):
    """The base of the others."""


class InvalidArgument(Error, ValueError):
    """The input is wrong. Nothing was written."""


class InvalidLayout(InvalidArgument):
    """A layout that describes no matrix, or too few values for it.

    `row_block` and `cell` say where, in the caller's numbers, if anywhere.
    """

    def __init__(self, message: str, row_block: int | None = None, cell: int | None = None) -> None:
        super().__init__(message)
        self.row_block = row_block
        self.cell = cell


class NotPositiveDefinite(Error, ArithmeticError):
    """A diagonal block has no inverse. `block` is its number."""

    def __init__(self, message: str, block: int | None = None) -> None:
        super().__init__(message)
        self.block = block


class Overflow(Error, OverflowError):
    """A count does not fit the index type, or is past one of the library's limits."""


class OutOfMemory(Error, MemoryError):
    """Memory ran out. The call may be tried again."""


class CudaError(Error, RuntimeError):
    """A CUDA call failed, or there is no usable GPU."""
