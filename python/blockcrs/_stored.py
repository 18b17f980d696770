"""CRS arrays that the library owns, and how other libraries get them."""

import contextlib
import weakref
from typing import TypeAlias

from . import _core
from ._call import Call, Kind
from ._context import Context
from ._errors import CudaError, InvalidArgument
from ._libraries import Array, CuPy, Jax, Library, NumPy, Sparse, Torch, load

Views: TypeAlias = tuple[tuple[int, int], _core.View, _core.View, _core.View]


class Storage:
    """A matrix of the core, and the streams on which views of it are in use."""

    def __init__(self, context: Context, core: object) -> None:
        self.context = context
        self.core = core
        self.loans: weakref.WeakSet[Loan] = weakref.WeakSet()
        self.tensors: weakref.WeakValueDictionary[int, Sparse] = weakref.WeakValueDictionary()

    def change(self) -> Call:
        """A call that writes the matrix, and so is ordered with its views too."""
        with self.context._lock:
            if self.tensors:  # So that autograd refuses a gradient from the new values.
                for tensor in self.tensors.values():
                    load(Torch).prepare_to_write(tensor)
            return Call(self.context, [loan.stream for loan in self.loans] if self.loans else ())


class Loan:
    """Keeps a GPU matrix for its views, and until their stream has finished with them."""

    def __init__(self, storage: Storage, stream: int, stream_owner: object) -> None:
        self.storage = storage
        self.stream = stream
        self.stream_owner = stream_owner

    def __del__(self) -> None:
        with contextlib.suppress(CudaError):  # After a fork, or at exit.
            self.storage.context._core.follow(self.stream)


class CrsRef:
    """A CRS matrix: zero-based, columns ascending and unique in each row, zeros kept.

    The `to_` methods share its memory where they can, so a later update changes what they
    returned. With `copy=True` the result is the caller's own. Either outlives the matrix.
    """

    def __init__(self, storage: Storage, views: Views) -> None:
        self._storage = storage
        self._views = views
        self._missing: str | None = "update"  # The call that must first give it values.

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and columns."""
        return self._views[0]

    @property
    def num_nonzeros(self) -> int:
        """Its stored entries."""
        return self._views[3].size

    def to_scipy(self, *, copy: bool = False) -> Sparse:
        """A `csr_array`. From a GPU it is a copy. A shared one's structure is read-only."""
        return self._to(load(NumPy), copy)

    def to_torch(self, *, copy: bool = False) -> Sparse:
        """A sparse CSR tensor, on the matrix's own device."""
        tensor = self._to(load(Torch), copy)
        if not copy:
            with self._storage.context._lock:
                self._storage.tensors[id(tensor)] = tensor
        return tensor

    def to_cupy(self, *, copy: bool = False) -> Sparse:
        """A `csr_matrix`. From the CPU it is a copy."""
        return self._to(load(CuPy), copy)

    def to_jax(self) -> Sparse:
        """A `BCSR`, on the matrix's own device. It is always a copy."""
        return self._to(load(Jax), True)

    def to_numpy(self, *, copy: bool = False) -> tuple[Array, Array, Array]:
        """The row offsets, columns and values, as for `to_scipy`."""
        return self._arrays(load(NumPy), copy)

    def _require_values(self) -> None:
        if self._missing:
            raise InvalidArgument(f"the matrix has no values: call {self._missing} first")

    def _to(self, library: Library, copy: bool) -> Sparse:
        return library.csr(self.shape, self._arrays(library, copy))

    def _arrays(self, library: Library, copy: bool) -> tuple[Array, Array, Array]:
        self._require_values()
        context = self._storage.context
        place = library.place(context._device)
        shares = not copy and (library.on_host if context._device < 0 else library.on_gpu)
        owner = self._lend(library) if shares else None

        def give(view: _core.View, integral: bool) -> Array:
            if owner and view.size:
                return library.view(view.export(context._device, owner), constant=integral)
            return copy_of(view, context, Kind(library, place, view.wide), integral)

        _, row_offsets, columns, values = self._views
        return give(row_offsets, True), give(columns, True), give(values, False)

    def _lend(self, library: Library) -> Storage | Loan:
        context = self._storage.context
        stream = None if context._device < 0 else library.current_stream(context._device)
        if stream is None:
            return self._storage
        loan = Loan(self._storage, stream, library.stream_owner(context._device))
        with context._lock:
            self._storage.loans.add(loan)
            context._core.lead(stream)
        return loan


def copy_of(view: _core.View, context: Context, kind: Kind, integral: bool = False) -> Array:
    call = Call(context)
    copy = call.new(view.size, kind._replace(wide=view.wide), integral)
    if view.wide and not copy.core.wide and not integral:  # JAX, with its 64-bit types off.
        on_host = copy_of(view, context, Kind(load(NumPy), None, True))
        return copy.native.at[:].set(on_host.astype("float32"))
    call.run(view.copy_to, context._core, copy.core)
    return copy.native
