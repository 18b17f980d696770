#!/usr/bin/env python3
"""Times the Python package beside PyTorch and SciPy, and prints Markdown tables."""

import argparse
import importlib
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import blockcrs
import numpy as np
import scipy.sparse
import torch

Sparse = Any
Timed = Callable[[], object]


def pose_graph(num_poses: int, num_edges: int, side: int, span: int) -> Sparse:
    """Each edge is a row block of two square cells, at most `span` poses apart."""
    rng = np.random.default_rng(1)
    first = np.sort(rng.integers(num_poses - span, size=num_edges))
    blocks = np.stack([first, first + rng.integers(1, span + 1, num_edges)], 1).ravel()
    offsets = 2 * np.arange(num_edges + 1)
    values = rng.random((2 * num_edges, side, side))
    arrays = values, blocks.astype(np.int32), offsets.astype(np.int32)
    return scipy.sparse.bsr_array(arrays, (side * num_edges, side * num_poses))


def on_gpu(bsr: Sparse) -> Sparse:
    """With PyTorch's usual indices, of 64 bits."""
    indices = (torch.tensor(array, dtype=torch.int64) for array in (bsr.indptr, bsr.indices))
    return torch.sparse_bsr_tensor(*indices, torch.from_numpy(bsr.data), bsr.shape, device="cuda")


def milliseconds(call: Timed, gpu: bool = True) -> float:
    """The median after a warm-up, through a device synchronise. Freeing is not timed."""
    times: list[float] = []
    while len(times) < 4 or (sum(times[1:]) < 0.1 and len(times) < 1000):
        start = time.perf_counter()
        result = call()
        if gpu:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        del result
    return 1e3 * statistics.median(times[1:])


def print_row(workload: str, name: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {workload} | {name} | {ours:.3g} | {peer} | {theirs:.3g} | {theirs / ours:.3g}× |")


def beside_torch(workload: str, bsr: Sparse) -> None:
    def through_coo() -> Sparse:
        return bsr.to_sparse_coo().to_sparse_csr()

    def normal(full: bool) -> Sparse:
        matrix = blockcrs.NormalMatrix(blockcrs.BlockLayout.from_bsr(bsr), full=full)
        matrix.update(bsr.values())
        return matrix.to_torch()

    def from_cells() -> Sparse:
        cells = bsr.values()
        terms = (cells * y.view(-1, cells.shape[1])[row_blocks, :, None]).sum(1)
        total = terms.new_zeros(bsr.shape[1] // cells.shape[2], cells.shape[2])
        return total.index_add_(0, bsr.col_indices(), terms).flatten()

    def row(name: str, ours: Timed, peer: str, theirs: Timed) -> None:
        print_row(workload, name, milliseconds(ours), peer, milliseconds(theirs))

    csr, converted = through_coo(), blockcrs.to_csr(bsr)
    for part in "crow_indices", "col_indices", "values":
        torch.testing.assert_close(getattr(converted, part)(), getattr(csr, part)(), rtol=0, atol=0)
    del converted
    a = blockcrs.BlockMatrix(blockcrs.BlockLayout.from_bsr(bsr))
    a.update(bsr.values())
    x, y = (torch.rand(size, dtype=bsr.dtype, device="cuda") for size in bsr.shape[::-1])
    row_blocks = torch.repeat_interleave(bsr.crow_indices().diff())
    torch.testing.assert_close(a.T @ y, csr.mT @ y)
    torch.testing.assert_close(from_cells(), csr.mT @ y)
    torch.testing.assert_close(normal(True) @ x, csr.mT @ (csr @ x))

    row("`to_csr`", lambda: blockcrs.to_csr(bsr), "through COO", through_coo)
    row("Jx", lambda: a @ x, "`csr @ x`", lambda: csr @ x)
    row("Jᵀy", lambda: a.T @ y, "`csr.mT @ y`", lambda: csr.mT @ y)
    row("Jᵀy", lambda: a.T @ y, "`index_add_` on the cells", from_cells)
    theirs = milliseconds(lambda: csr.mT @ csr)
    for name, ours in ("JᵀJ", lambda: normal(False)), ("JᵀJ, full", lambda: normal(True)):
        print_row(workload, name, milliseconds(ours), "`csr.mT @ csr`", theirs)


def beside_scipy(workload: str, bsr: Sparse) -> None:
    def convert(context: blockcrs.Context) -> float:
        return milliseconds(lambda: blockcrs.to_csr(bsr, context=context), gpu=False)

    ours, theirs = blockcrs.to_csr(bsr), bsr.tocsr()
    for part in "indptr", "indices", "data":
        assert np.array_equal(getattr(ours, part), getattr(theirs, part)), part
    del ours, theirs
    peer = milliseconds(bsr.tocsr, gpu=False)
    for context in blockcrs.Context.cpu(), blockcrs.Context.cpu(num_threads=1):
        name = f"`to_csr`, CPU threads: {context.num_threads}"
        print_row(workload, name, convert(context), "SciPy's `tocsr`", peer)


def call_costs(library: str, bsr: Sparse) -> None:
    """The bare calls are the extension's own, on arrays that it holds already."""
    layout = blockcrs.BlockLayout.from_bsr(bsr)
    take = importlib.import_module(library).from_dlpack
    values = take(bsr.values())
    x, y = (take(torch.ones(size, dtype=bsr.dtype, device="cuda")) for size in bsr.shape[::-1])
    a, j = blockcrs.BlockMatrix(layout), blockcrs.Crs(layout)
    a.update(values)
    held = [blockcrs._core.Array(array.__dlpack__(), "", False) for array in (values, x, y)]
    for name, call, bare in (
        ("`a @ x`", lambda: a @ x, lambda: a._core.multiply(held[1], held[2], 1, 0)),
        ("`j.update(values)`", lambda: j.update(values), lambda: j._core.update(held[0], None)),
    ):
        python, floor = 1e3 * milliseconds(call), 1e3 * milliseconds(bare)
        print(f"| {library} | {name} | {python:.1f} | {floor:.1f} | {python - floor:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="shrinks the workloads")
    scale = parser.parse_args().scale
    warnings.filterwarnings("ignore", "Sparse")
    workloads = {
        "pose": (400_000, 1_500_000, 6, 50),
        "far-5x5": (100_000, 400_000, 5, 50_000),
        "small": (2_500, 5_000, 6, 50),
    }
    gpu = torch.cuda.is_available()
    if gpu:
        print("| arrays | call | µs | bare, µs | more |\n|---|---|--:|--:|--:|")
        for library in "torch", "cupy":
            call_costs(library, on_gpu(pose_graph(20, 33, 6, 5)))
    print("\n| workload | operation | blockcrs, ms | peer | peer, ms | speed-up |")
    print("|---|---|--:|---|--:|--:|")
    for name, (poses, edges, side, span) in workloads.items():
        poses, edges, span = (max(int(scale * n), 1) for n in (poses, edges, span))
        bsr = pose_graph(poses + 1, edges, side, span)
        if gpu:
            beside_torch(name, on_gpu(bsr))
        beside_scipy(name, bsr)


if __name__ == "__main__":
    main()
