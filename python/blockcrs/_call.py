"""One call into the library: its arrays, its turn on the context, and its stream order."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, ParamSpec, TypeVar

from . import _core
from ._context import Context, default_context
from ._errors import InvalidArgument
from ._libraries import Array, Library, Place, device_of, library_of

P = ParamSpec("P")
R = TypeVar("R")


class Kind(NamedTuple):
    """Enough of an array to make another like it."""

    library: Library
    place: Place
    wide: bool  # Whether its numbers have 64 bits.


class Operand:
    """An array as its own library has it, and as ours does."""

    __slots__ = ("core", "library", "native")

    def __init__(self, library: Library, native: Array, core: _core.Array) -> None:
        self.library = library
        self.native = native
        self.core = core

    def kind(self, wide: bool = False) -> Kind:
        """Its own, or with `wide` one of 64 bits."""
        return Kind(self.library, self.library.place_of(self.native), wide or self.core.wide)


class Call:
    """Take the arrays, then `run`.

    The work comes after what the arrays' libraries have queued on their current streams, and
    before what they queue next. So their allocators may reuse an input as soon as it is dropped.
    """

    __slots__ = ("context", "must_wait", "streams")

    def __init__(self, context: Context, streams: Iterable[int] = ()) -> None:
        self.context = context
        self.streams = set(streams)
        self.must_wait = False  # For a GPU array whose library has no current stream.

    @classmethod
    def where(cls, context: Context | None, arrays: Iterable[Array]) -> "Call":
        """On `context`, or else on the GPU that any of the arrays is on, or else on the CPU."""
        if context is None:
            context = default_context(max(map(device_of, arrays)))
        return cls(context)

    def take(self, array: Array, name: str, integral: bool = False) -> Operand:
        library = library_of(array)
        return self._add(library, library.readable(array, name, integral), name, integral)

    def indices(self, array: Array, name: str) -> _core.Array:
        core = self.take(array, name, True).core
        if core.ndim != 1:
            raise InvalidArgument(f"{name} must be flat, not of shape {core.shape}")
        return core

    def vector(self, array: Array, name: str, num_blocks: int = -1) -> Operand:
        """Flat, a column, or one of `num_blocks` after another along the first axis."""
        operand = self.take(array, name)
        if operand.core.ndim != 1:
            shape = operand.core.shape
            if not shape or not (shape[1:] == (1,) or shape[0] == num_blocks):
                raise InvalidArgument(f"{name} must be a vector, not of shape {shape}")
        return operand

    def optional(self, array: Array, name: str, num_blocks: int = -1) -> _core.Array | None:
        return None if array is None else self.vector(array, name, num_blocks).core

    def new(self, size: int, kind: Kind, integral: bool = False) -> Operand:
        library, place, wide = kind
        dtype = ("int64" if wide else "int32") if integral else "float64" if wide else "float32"
        return self._add(library, library.empty(size, dtype, place), "the result", integral)

    def out(self, array: Array) -> Operand:
        """An array of the caller's to write, which therefore cannot be converted."""
        operand = self.take(array, "out")
        if operand.native is not array or not operand.library.prepare_to_write(array):
            raise InvalidArgument("out must be a writable, contiguous array of float32 or float64")
        return operand

    def note(self, operand: Operand, name: str = "values") -> None:
        """Orders the call with an array that was taken earlier."""
        device = operand.core.device
        # A CPU context waits for the whole of a device that it copies from.
        if device < 0 or self.context._device < 0:
            return
        if device != self.context._device:
            raise InvalidArgument(
                f"{name} is on GPU {device}, but the layout is on GPU {self.context._device}"
            )
        stream = operand.library.current_stream(device)
        if stream is None:
            self.must_wait = True
        else:
            self.streams.add(stream)

    def run(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        context = self.context._core
        with self.context._lock:
            for stream in self.streams:
                context.follow(stream)
            try:
                return function(*args, **kwargs)
            finally:
                for stream in self.streams:
                    context.lead(stream)
                if self.must_wait:
                    context.synchronize()

    def _add(self, library: Library, native: Array, name: str, integral: bool) -> Operand:
        exported = library.export(native, self.context._stream)
        operand = Operand(library, native, _core.Array(exported, name, integral))
        self.note(operand, name)
        return operand
