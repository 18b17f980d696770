"""Work is ordered with the caller's current stream, and waits for no other."""

import blockcrs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Backend

CYCLES = 400_000_000  # A fifth of a second or so: far longer than the host needs to go on.
CELLS = np.arange(1.0, 7)
SPIN = """extern "C" __global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}"""


class Streams(Backend):
    def new(self):
        return self.module.cuda.Stream()

    def using(self, stream):
        return self.module.cuda.stream(stream) if self.library == "torch" else stream

    def is_idle(self, stream):
        return stream.query() if self.library == "torch" else stream.done

    def stall(self, cycles=CYCLES):
        """Holds up the current stream."""
        if self.library == "torch":
            self.module.cuda._sleep(cycles)
        else:
            self.module.RawKernel(SPIN, "spin")((1,), (1,), (np.int64(cycles),))


@pytest.fixture(params=["torch-cuda", "cupy-cuda"])
def gpu(request):
    return Streams(request.param)


@pytest.fixture
def layout(gpu):
    return blockcrs.BlockLayout(*map(gpu.put, ([2], [3], [0, 1], [0])))


# Loading a kernel or growing a pool may wait for the device, so each test has a round of no delay.
ROUNDS = (0, CYCLES)


def test_a_slow_producer_on_a_side_stream(gpu, layout):
    a, j, side = blockcrs.BlockMatrix(layout), blockcrs.Crs(layout), gpu.new()
    with gpu.using(side):
        values, x = gpu.put(CELLS), gpu.put(np.ones(3))
        for factor, cycles in zip((2, 4), ROUNDS, strict=True):
            gpu.stall(cycles)
            values *= 2
            a.update(values)
            j.update(values)
            product, entries = (a @ x) * 1, gpu.arrays_of(j)[2] * 1
            assert not (cycles and gpu.is_idle(side))
            assert_array_equal(gpu.get(product), [6 * factor, 15 * factor])
            assert_array_equal(gpu.get(entries), factor * CELLS)
            del product, entries


def test_a_layout_waits_for_its_arrays(gpu):
    with gpu.using(gpu.new()):
        sizes = gpu.put([1])
        for size, cycles in zip((2, 4), ROUNDS, strict=True):
            gpu.stall(cycles)
            sizes *= 2
            assert blockcrs.BlockLayout(sizes, sizes, [0, 1], [0]).shape == (size, size)


def test_other_streams_are_not_waited_for(gpu, layout):
    a, side, other = blockcrs.BlockMatrix(layout), gpu.new(), gpu.new()
    values, x = gpu.put(CELLS), gpu.put(np.ones(3))
    for cycles in ROUNDS:
        with gpu.using(other):
            gpu.stall(cycles)
        with gpu.using(side):
            a.update(values)
            a @ x
            side.synchronize()
        assert not (cycles and gpu.is_idle(other))
        other.synchronize()


@pytest.mark.parametrize("frees", [False, True])
def test_a_slow_reader_of_a_view_finishes_first(gpu, layout, frees):
    with gpu.using(gpu.new()):
        for cycles in ROUNDS:
            j = blockcrs.Crs(layout)
            j.update(CELLS)
            view = gpu.arrays_of(j)[2]
            gpu.stall(cycles)
            read = view * 1
            if frees:
                del j, view
                j = blockcrs.Crs(layout)
            j.update(0 * CELLS)  # From the host, so that no argument names the stream.
            assert_array_equal(gpu.get(read), CELLS)
            del read


def test_a_graph_captures_an_update_and_a_product():
    gpu = Streams("torch-cuda")
    layout = blockcrs.BlockLayout(*map(gpu.put, ([2], [3], [0, 1], [0])))
    a, j = blockcrs.BlockMatrix(layout), blockcrs.Crs(layout)
    values, x = gpu.put(CELLS), gpu.put(np.ones(3))
    a.update(values)
    j.update(values)
    view, graph = j.to_torch(), gpu.module.cuda.CUDAGraph()
    with gpu.module.cuda.graph(graph):
        j.update(values)
        product = a @ x
    values *= 2
    graph.replay()
    assert_array_equal(gpu.get(product), [12, 30])
    assert_array_equal(gpu.get(view.values()), 2 * CELLS)
