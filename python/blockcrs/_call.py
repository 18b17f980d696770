"""One call into the library: its arrays, its turn on the context, and its stream order."""

import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple, ParamSpec, TypeVar

from . import _core
from ._checks import instance
from ._context import Context, default_context
from ._errors import InvalidArgument
from ._libraries import Array, Library, Place, device_of, library_of

P = ParamSpec("P")
R = TypeVar("R")

_ON_THE_CPU = (
    "is on a GPU, but the layout was made from host arrays, so the work runs on the CPU. "
    "Give the layout context=blockcrs.Context.cuda()."
)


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

    __slots__ = ("context", "must_wait", "readers", "streams")

    def __init__(self, context: Context, readers: Iterable[int] = ()) -> None:
        self.context = context
        self.readers = readers  # Streams with views of what the call writes.
        self.streams: set[int] = set()
        self.must_wait = False  # For a GPU array whose library has no current stream.

    @classmethod
    def where(cls, context: Context | None, arrays: Iterable[Array]) -> "Call":
        """On `context`, or else on the GPU that any of the arrays is on, or else on the CPU."""
        if context is None:
            context = default_context(max(map(device_of, arrays)))
        return cls(instance(context, Context, "context"))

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

    def optional(
        self, array: Array, name: str, needed: int, num_blocks: int = -1
    ) -> _core.Array | None:
        """The core takes an empty array for none, so this refuses it if any entries are needed."""
        core = None if array is None else self.vector(array, name, num_blocks).core
        if core is not None and needed and not core.size:
            raise InvalidArgument(f"{name} is empty: to leave it out, pass None")
        return core

    def new(self, size: int, kind: Kind, integral: bool = False) -> Operand:
        library, place, wide = kind
        dtype = ("int64" if wide else "int32") if integral else "float64" if wide else "float32"
        return self._add(library, library.empty(size, dtype, place), "the result", integral)

    def out(self, array: Array, size: int) -> Operand:
        """An array of the caller's to write, which therefore cannot be converted."""
        operand = self.take(array, "out")
        if operand.native is not array or not operand.library.prepare_to_write(array):
            raise InvalidArgument("out must be a writable, contiguous array of float32 or float64")
        if operand.core.size != size:
            raise InvalidArgument(f"out has {operand.core.size} entries, not {size}")
        return operand

    def note(self, operand: Operand, name: str = "values") -> None:
        """Orders the call with an array that was taken earlier."""
        device = operand.core.device
        if device < 0:
            return
        if self.context._device < 0:  # It waits for the whole of a device that it copies from.
            if not self.context._chosen:
                self.context._chosen = True
                warnings.warn(f"{name} {_ON_THE_CPU}", stacklevel=2)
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
            # A graph that is capturing the call must not draw other streams in.
            if self.readers and not context.is_capturing():
                for stream in set(self.readers) - self.streams:
                    context.follow(stream)
                    self.streams.add(stream)
            try:
                return function(*args, **kwargs)
            finally:
                for stream in self.streams:
                    context.lead(stream)
                if self.must_wait:
                    context.synchronize()

    def _add(self, library: Library, native: Array, name: str, integral: bool) -> Operand:
        try:
            exported = library.export(native, self.context._stream)
        except (BufferError, RuntimeError) as error:  # Such as a tensor under torch.func.
            raise InvalidArgument(f"{name} cannot be read: {error}") from error
        operand = Operand(library, native, _core.Array(exported, name, integral))
        self.note(operand, name)
        return operand
