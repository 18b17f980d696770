"""What the types that work on the caller's own value array share."""

import contextlib
from collections.abc import Callable

from ._call import Call, Operand
from ._context import Context
from ._errors import CudaError, InvalidArgument, NotPositiveDefinite
from ._layout import BlockLayout
from ._libraries import Array


class _Held:
    """Keeps values from their library's allocator until the context has finished with them."""

    def __init__(self, context: Context, values: Operand) -> None:
        self.context = context
        self.values = values
        self.address = values.core.address
        device = values.core.device
        borrowed = device >= 0 and device == context._device
        self.stream = values.library.current_stream(device) if borrowed else None
        self.stream_owner = values.library.stream_owner(device) if borrowed else None

    def __del__(self) -> None:
        with contextlib.suppress(CudaError):  # After a fork, or at exit.
            if self.stream is not None:
                self.context._core.lead(self.stream)


class Borrower:
    def __init__(self, layout: BlockLayout) -> None:
        self._layout = layout
        self._held: _Held | None = None
        self._perhaps_held: list[_Held] = []  # Those of the updates that have failed since.

    def _hold(self, call: Call, values: Operand, update: Callable[[], None]) -> None:
        """Runs an update that borrows `values`."""
        held = _Held(call.context, values)
        with call.context._lock:
            try:
                call.run(update)
            except NotPositiveDefinite:
                self._held, self._perhaps_held = held, []
                raise
            except BaseException as error:
                if not isinstance(error, InvalidArgument):
                    self._perhaps_held.append(held)
                raise
            self._held, self._perhaps_held = held, []

    def _begin(self, name: str) -> tuple[Call, Operand]:
        """A call that reads the values."""
        if (held := self._held) is None:
            raise InvalidArgument(f"{name} needs an update before it")
        call, values = Call(held.context), held.values
        if values.library.has_moved(values.native, held.address):
            raise InvalidArgument("the values have moved in memory: call update again")
        call.note(values)
        return call, values

    def _operands(self, x: Array, size: int, out: Array | None) -> tuple[Call, Operand, Operand]:
        """For a product, whose result has 64 bits if either factor has."""
        call, values = self._begin("a product")
        vector = call.vector(x, "x")
        y = call.new(size, vector.kind(values.core.wide)) if out is None else call.out(out, size)
        return call, vector, y
