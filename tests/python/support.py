"""Array libraries behind one interface, and seeded problems with their dense matrices."""

import importlib
import os

import blockcrs
import numpy as np
import pytest

BACKENDS = [
    "numpy-cpu",
    "torch-cpu",
    "jax-cpu",
    "numpy-cuda",
    "torch-cuda",
    "cupy-cuda",
    "jax-cuda",
]


def need_gpu():
    if blockcrs.Context.best().device is None:
        fail = os.environ.get("BLOCKCRS_REQUIRE_GPU") == "1"
        (pytest.fail if fail else pytest.skip)("needs a GPU")


class Backend:
    """numpy-cuda is host arrays on a GPU context. The others let their arrays choose."""

    def __init__(self, name):
        self.name = name
        self.library, self.device = name.split("-")
        if self.device == "cuda":
            need_gpu()
        self.module = pytest.importorskip(self.library)
        self.context = blockcrs.Context.cuda() if name == "numpy-cuda" else None
        if name == "torch-cuda" and not self.module.cuda.is_available():
            pytest.skip("needs a PyTorch with CUDA")
        if name == "jax-cuda" and self.module.default_backend() != "gpu":
            pytest.skip("needs a JAX with CUDA")

    def put(self, array):
        array = np.array(array)
        if self.library == "torch":
            return self.module.from_numpy(array).to(self.device)
        if self.library == "jax":
            return self.module.device_put(array, self.module.devices(self.device)[0])
        return self.module.asarray(array)

    def get(self, array):
        """On the host, once it is seen to be this library's and on this device."""
        if self.library == "torch":
            assert array.device.type == self.device
            return array.cpu().numpy()
        if self.library == "jax":
            assert array.device == self.module.devices(self.device)[0]
            return np.asarray(array)
        assert type(array) is self.module.ndarray
        return array.get() if self.library == "cupy" else array

    def arrays_of(self, matrix, **options):
        """The row offsets, columns and values, as this library's sparse matrix has them."""
        if self.library == "torch":
            csr = matrix.to_torch(**options)
            assert csr.shape == matrix.shape
            return csr.crow_indices(), csr.col_indices(), csr.values()
        name = {"numpy": "scipy"}.get(self.library, self.library)
        csr = getattr(matrix, f"to_{name}")(**({} if name == "jax" else options))
        assert csr.shape == matrix.shape
        return csr.indptr, csr.indices, csr.data

    def dense(self, matrix):
        offsets, columns, values = map(self.get, self.arrays_of(matrix))
        csr = importlib.import_module("scipy.sparse").csr_array(
            (values, columns, offsets), matrix.shape
        )
        assert csr.has_canonical_format
        return csr.toarray()


class Problem:
    """Any valid layout that can be eliminated: empty blocks, cells in any order, and gaps."""

    def __init__(self, seed, backend=None):
        self.rng = rng = np.random.default_rng(seed)
        self.backend = backend = backend or Backend("numpy-cpu")
        self.num_e_blocks = e = int(rng.integers(1, 6))
        self.heights = rng.integers(0, 5, rng.integers(8, 30))
        self.widths = np.concatenate([[2], rng.integers(0, 5, e + 4), [3]])
        rows = [
            rng.permutation(
                [*rng.choice(e, rng.integers(2)), *e + rng.choice(6, rng.integers(4), False)]
            ).astype(int)
            for _ in self.heights
        ]
        self.first_cell = np.cumsum([0, *map(len, rows)])
        self.cols = np.concatenate(rows)
        self.rows = np.repeat(np.arange(len(rows)), np.diff(self.first_cell))
        areas = self.heights[self.rows] * self.widths[self.cols]
        order, gap = rng.permutation(len(areas)), seed % 3
        self.positions = np.empty_like(areas)
        self.positions[order] = np.cumsum(areas[order] + gap) - areas[order]
        self.column_major = seed % 2 == 1
        self.values = rng.standard_normal((self.positions + areas).max())
        self.j = self.dense(self.values)
        self.num_e_cols = self.widths[:e].sum()
        self.d = rng.uniform(0.5, 2, self.j.shape[1])
        self.normal = self.j.T @ self.j + np.diag(self.d**2)
        arrays = self.heights, self.widths, self.first_cell, self.cols, self.positions
        self.layout = blockcrs.BlockLayout(
            *map(backend.put, arrays), column_major=self.column_major, context=backend.context
        )
        assert (self.layout.context.device is None) == (backend.device == "cpu")

    def dense(self, values):
        top, left = (np.cumsum([0, *sizes]) for sizes in (self.heights, self.widths))
        j = np.zeros((top[-1], left[-1]))
        for r, c, at in zip(self.rows, self.cols, self.positions, strict=True):
            cell = j[top[r] : top[r + 1], left[c] : left[c + 1]]
            order = "F" if self.column_major else "C"
            cell[:] = values[at : at + cell.size].reshape(cell.shape, order=order)
        return j

    def schur(self):
        e, h = self.num_e_cols, self.normal
        return h[e:, e:] - h[e:, :e] @ np.linalg.solve(h[:e, :e], h[:e, e:])


def assert_close(actual, expected, tolerance=1e-11):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
