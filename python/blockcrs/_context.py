"""Where work runs, and who may use it at a time."""

import atexit
import os
import threading
import weakref

from . import _core
from ._checks import integer


class Context:
    """A GPU with a stream and a memory pool, or the CPU's threads.

    A layout makes or finds one by itself; give it one to choose. Calls on one context take turns,
    so any thread may make them.
    """

    def __init__(self, core: _core.Context) -> None:
        self._core = core
        self._device = core.device
        self._stream = core.stream
        self._chosen = True  # Rather than the CPU by default.
        self._lock = threading.RLock()
        with _registry_lock:
            _contexts.add(self)

    @classmethod
    def cpu(cls, *, num_threads: int = 0) -> "Context":
        """By default it takes OMP_NUM_THREADS, or else the CPUs that the process may use."""
        return cls(_core.Context.cpu(integer(num_threads, "num_threads")))

    @classmethod
    def cuda(
        cls, device: int | None = None, *, stream: int | None = None, num_threads: int = 0
    ) -> "Context":
        """On `device`, or the current one. Raises CudaError, with the reason, if there is none.

        `stream` is the handle of a stream to work on, which must outlive all that is made here.
        By default the context has its own.
        """
        device = _core.current_device() if device is None else integer(device, "device")
        return cls(_core.Context.cuda(device, stream, integer(num_threads, "num_threads")))

    @classmethod
    def best(cls, *, num_threads: int = 0) -> "Context":
        """The current GPU if there is one, or else the CPU."""
        return (cls.cuda if _core.count_devices() else cls.cpu)(num_threads=num_threads)

    @property
    def device(self) -> int | None:
        """The GPU's number, or None on the CPU."""
        return self._device if self._device >= 0 else None

    @property
    def num_threads(self) -> int:
        """The most host threads that one call uses."""
        return self._core.num_threads

    @property
    def reserved_bytes(self) -> int:
        """What the pool holds of the GPU's memory, in use or not."""
        return self._core.reserved_bytes

    def synchronize(self) -> None:
        """Waits for all the work queued so far."""
        self._core.synchronize()

    def trim(self) -> None:
        """Waits, and gives all idle GPU memory back to the driver."""
        self._core.synchronize()
        self._core.trim()

    def __repr__(self) -> str:
        return f"<blockcrs.Context {self._core.describe()}>"


_registry_lock = threading.RLock()
_contexts: "weakref.WeakSet[Context]" = weakref.WeakSet()
_taken: list[Context] = []
_shared: dict[int, Context] = {}


def default_context(device: int) -> Context:
    """A GPU's is shared, for its pool's sake. The CPU's are not, so that threads need not wait."""
    if device < 0:
        context = Context.cpu()
        context._chosen = False
        return context
    return _shared.get(device) or _shared.setdefault(device, Context.cuda(device))


def _take_all() -> None:
    """Lets the calls in progress end, and keeps other threads from starting more."""
    _registry_lock.acquire()
    _taken.extend(_contexts)
    for context in _taken:
        context._lock.acquire()


def _release_all() -> None:
    while _taken:
        _taken.pop()._lock.release()
    _registry_lock.release()


# A child must find no lock taken. At exit, a daemon thread that came back for the GIL would abort.
os.register_at_fork(before=_take_all, after_in_parent=_release_all, after_in_child=_release_all)
atexit.register(_take_all)
