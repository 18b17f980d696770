"""What differs between array libraries. None but NumPy is imported until it is asked for."""

import importlib
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ._errors import InvalidArgument

# An array of any library, a buffer or a list.
Array: TypeAlias = Any
# A sparse matrix of any library.
Sparse: TypeAlias = Any
# A library's own name for a device.
Place: TypeAlias = Any

_DLPACK_GPU = (2, 13)  # kDLCUDA and kDLCUDAManaged


def _readable_type(name: str, dtype: object, kind: str, itemsize: int, integral: bool) -> str:
    """The type that the library reads such numbers as. `kind` is NumPy's letter."""
    if integral and kind in "iu":
        return "int32" if itemsize < 4 or (kind, itemsize) == ("i", 4) else "int64"
    if not integral and kind in "fiub":
        return "float32" if kind == "f" and itemsize <= 4 else "float64"
    raise TypeError(f"{name} must hold {'integers' if integral else 'real numbers'}, not {dtype}")


class NumPy:
    """NumPy's arrays, with lists, buffers and other host arrays. The others follow its methods."""

    on_host = True  # Whether it can view the host's memory,
    on_gpu = False  # and a GPU's.

    def readable(self, array: Array, name: str, integral: bool) -> Array:
        """`array`, or else a copy: contiguous, and of a type that the library reads."""
        if type(array) is not np.ndarray:
            if hasattr(array, "mask") and np.ma.is_masked(array):
                raise TypeError(f"{name} has masked entries")
            by_dlpack = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
            try:
                array = np.from_dlpack(array) if by_dlpack else np.asarray(array)
            except ValueError as error:
                raise InvalidArgument(f"{name} is not an array: {error}") from error
        found = array.dtype
        kind = found.kind if array.size or not integral else "i"  # As [] holds floats.
        array = np.asarray(array, _readable_type(name, found, kind, found.itemsize, integral), "C")
        return array if array.flags.aligned else array.copy()

    def prepare_to_write(self, array: Array) -> bool:
        """Whether the caller's array may be written."""
        return bool(array.flags.writeable)

    def has_moved(self, array: Array, address: int) -> bool:
        """Whether an array that was exported at `address` has since given that memory up."""
        return False

    def export(self, array: Array, stream: int) -> object:
        """For _core.Array. If `current_stream` is None, the array gets ready on `stream`."""
        return array

    def current_stream(self, device: int) -> int | None:
        """The handle of the stream that the caller is using on that GPU, if there is such."""
        return None

    def stream_owner(self, device: int) -> object:
        """What keeps that stream alive."""
        return None

    def place_of(self, array: Array) -> Place:
        """Where the array is."""
        return None

    def place(self, device: int) -> Place:
        """That GPU, or the host if it is -1, or else the nearest that it has."""
        return None

    def empty(self, size: int, dtype: str, place: Place) -> Array:
        return np.empty(size, dtype)

    def clear(self, array: Array) -> None:
        """Fills a result of `empty` with zeros."""
        array[...] = 0

    def view(self, exported: object, constant: bool) -> Array:
        array = np.asarray(exported)
        array.flags.writeable = not constant
        return array

    def csr(self, shape: tuple[int, int], arrays: Sequence[Array], like: object = None) -> Sparse:
        """A matrix over the row offsets, columns and values, of the same family as `like`."""
        sparse = importlib.import_module("scipy.sparse")
        old_style = isinstance(like, sparse.bsr_matrix) and not isinstance(like, sparse.bsr_array)
        matrix = (sparse.csr_matrix if old_style else sparse.csr_array)(tuple(arrays[::-1]), shape)
        matrix.has_canonical_format = True
        return matrix


class Foreign(NumPy):
    """GPU arrays of any other library, as they are. Results come as NumPy's."""

    def readable(self, array: Array, name: str, integral: bool) -> Array:
        return array

    def prepare_to_write(self, array: Array) -> bool:
        return False

    def export(self, array: Array, stream: int) -> object:
        if isinstance(array, np.ndarray):
            return array
        return array.__dlpack__(stream=stream or 1)  # DLPack's number for the default stream


class Torch(NumPy):
    on_gpu = True

    def __init__(self) -> None:
        self._torch = torch = importlib.import_module("torch")
        self._to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack
        self._forward_ad = importlib.import_module("torch.autograd.forward_ad")
        self._as_is = {False: (torch.float64, torch.float32), True: (torch.int64, torch.int32)}

    def readable(self, array: Array, name: str, integral: bool) -> Array:
        forward = self._forward_ad
        if array.requires_grad or (
            forward._current_level >= 0 and forward.unpack_dual(array).tangent is not None
        ):
            raise InvalidArgument(
                f"{name} requires a gradient, which blockcrs cannot pass on: detach() it"
            )
        if array.layout is not self._torch.strided or not (array.is_cuda or array.is_cpu):
            raise InvalidArgument(
                f"{name} must be dense, on the CPU or CUDA; it is {array.layout}, on {array.device}"
            )
        if (found := array.dtype) not in self._as_is[integral]:
            kind = "c" if found.is_complex else "f" if found.is_floating_point else "u"
            kind = "b" if found is self._torch.bool else kind
            wanted = _readable_type(name, found, kind, found.itemsize, integral)
            array = array.to(getattr(self._torch, wanted))
        return (array.resolve_neg() if array.is_neg() else array).contiguous()

    def prepare_to_write(self, array: Array) -> bool:
        if not array.is_inference():
            self._torch.autograd.graph.increment_version(array)
        return True

    def has_moved(self, array: Array, address: int) -> bool:
        return bool(array.data_ptr() != address)  # As after resize_ or share_memory_.

    def export(self, array: Array, stream: int) -> object:
        return self._to_dlpack(array)

    def current_stream(self, device: int) -> int | None:
        # As Triton asks. torch.cuda.current_stream takes longer than a small product.
        return self._torch._C._cuda_getCurrentRawStream(device)  # type: ignore[no-any-return]

    def place_of(self, array: Array) -> Place:
        return array.device

    def place(self, device: int) -> Place:
        if device >= 0:
            self._torch.cuda.init()
        return self._torch.device("cpu" if device < 0 else f"cuda:{device}")

    def empty(self, size: int, dtype: str, place: Place) -> Array:
        return self._torch.empty(size, dtype=getattr(self._torch, dtype), device=place)

    def view(self, exported: object, constant: bool) -> Array:
        return self._torch.from_dlpack(exported)

    def csr(self, shape: tuple[int, int], arrays: Sequence[Array], like: object = None) -> Sparse:
        return self._torch.sparse_csr_tensor(
            *arrays, shape, device=arrays[0].device, check_invariants=False
        )


class CuPy(NumPy):
    on_host = False
    on_gpu = True

    def __init__(self) -> None:
        self._cupy = importlib.import_module("cupy")

    def readable(self, array: Array, name: str, integral: bool) -> Array:
        found = array.dtype
        wanted = _readable_type(name, found, found.kind, found.itemsize, integral)
        return array.astype(wanted, "C", copy=False)

    def prepare_to_write(self, array: Array) -> bool:
        return True

    def export(self, array: Array, stream: int) -> object:
        return array.__dlpack__(stream=-1)  # DLPack's number for "do not synchronise"

    def current_stream(self, device: int) -> int | None:
        return self._cupy.cuda.get_current_stream(device).ptr  # type: ignore[no-any-return]

    def stream_owner(self, device: int) -> object:
        return self._cupy.cuda.get_current_stream(device)

    def place_of(self, array: Array) -> Place:
        return array.device.id

    def place(self, device: int) -> Place:
        return self._cupy.cuda.Device().id if device < 0 else device

    def empty(self, size: int, dtype: str, place: Place) -> Array:
        with self._cupy.cuda.Device(place):
            return self._cupy.empty(size, dtype)

    def view(self, exported: object, constant: bool) -> Array:
        return self._cupy.from_dlpack(exported)

    def csr(self, shape: tuple[int, int], arrays: Sequence[Array], like: object = None) -> Sparse:
        if arrays[0].dtype != np.int32:
            raise InvalidArgument("CuPy's sparse matrices need an index_dtype of int32")
        sparse = importlib.import_module("cupyx.scipy.sparse")
        # Given the arrays, its constructor would wait for the stream in order to check them.
        matrix = sparse.csr_matrix(shape, dtype=arrays[2].dtype)
        matrix.indptr, matrix.indices, matrix.data = arrays
        matrix.has_canonical_format = True
        return matrix


class Jax(NumPy):
    """Its arrays never change, so it views none of ours. A result is written before it is seen."""

    on_host = False

    def __init__(self) -> None:
        self._jax = importlib.import_module("jax")

    def readable(self, array: Array, name: str, integral: bool) -> Array:
        if isinstance(array, self._jax.core.Tracer):
            raise InvalidArgument(f"{name} is being traced: call blockcrs outside jit and grad")
        found = array.dtype
        kind = "f" if found.name == "bfloat16" else found.kind
        wanted = _readable_type(name, found, kind, found.itemsize, integral)
        return array if found == wanted else array.astype(self._canonical(wanted))

    def prepare_to_write(self, array: Array) -> bool:
        return False

    def export(self, array: Array, stream: int) -> object:
        # It has no current stream for us to follow.
        return array.block_until_ready().__dlpack__()

    def place_of(self, array: Array) -> Place:
        return array.device

    def place(self, device: int) -> Place:
        return self._jax.devices("cpu")[0] if device < 0 else self._jax.devices("cuda")[device]

    def empty(self, size: int, dtype: str, place: Place) -> Array:
        return self._jax.numpy.zeros(size, self._canonical(dtype), device=place)

    def clear(self, array: Array) -> None:
        pass

    def csr(self, shape: tuple[int, int], arrays: Sequence[Array], like: object = None) -> Sparse:
        return importlib.import_module("jax.experimental.sparse").BCSR(
            tuple(arrays[::-1]), shape=shape, indices_sorted=True, unique_indices=True
        )

    def _canonical(self, dtype: str) -> object:
        return self._jax.dtypes.canonicalize_dtype(dtype)


Library: TypeAlias = NumPy

_ARRAY_TYPES = {("torch", "Tensor"): Torch, ("cupy", "ndarray"): CuPy, ("jax", "Array"): Jax}
_by_type: dict[type, Library] = {}


@cache
def load(kind: type[Library]) -> Library:
    return kind()


def library_of(array: Array) -> Library:
    if library := _by_type.get(type(array)):
        return library
    for (module, name), kind in _ARRAY_TYPES.items():
        if isinstance(array, getattr(sys.modules.get(module), name, ())):
            return _by_type.setdefault(type(array), load(kind))
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return _by_type.setdefault(type(array), load(NumPy))
    return load(NumPy if device_of(array) < 0 else Foreign)


def device_of(array: Array) -> int:
    """The array's GPU, or -1."""
    if not hasattr(array, "__dlpack_device__"):
        return -1
    kind, device = array.__dlpack_device__()
    return int(device) if kind in _DLPACK_GPU else -1
