"""BSR in, and the same library's CSR out."""

import blockcrs
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from support import Backend


def random_bsr(seed, dtype=np.float64):
    rng = np.random.default_rng(seed)
    rows, cols = rng.integers(1, 5, 2)
    cells = [rng.permutation(7)[: rng.integers(5)] for _ in range(9)]
    offsets = np.cumsum([0, *map(len, cells)])
    values = rng.integers(3, size=(offsets[-1], rows, cols)).astype(dtype)
    return scipy.sparse.bsr_array((values, np.concatenate(cells), offsets), (9 * rows, 7 * cols))


def assert_same(arrays, bsr):
    expected = bsr.tocsr().sorted_indices()
    for actual, wanted in zip(
        arrays, (expected.indptr, expected.indices, expected.data), strict=True
    ):
        assert_array_equal(actual, wanted)


@pytest.mark.parametrize("seed", range(8))
def test_scipy(seed):
    bsr = random_bsr(seed, [np.float64, np.float32][seed % 2])
    csr = blockcrs.to_csr(bsr)
    assert type(csr) is scipy.sparse.csr_array and csr.shape == bsr.shape and csr.dtype == bsr.dtype
    assert_same((csr.indptr, csr.indices, csr.data), bsr)
    assert type(blockcrs.to_csr(scipy.sparse.bsr_matrix(bsr))) is scipy.sparse.csr_matrix
    csr.eliminate_zeros()  # It is the caller's own.
    assert_array_equal(csr.toarray(), bsr.toarray())


def test_scipy_with_no_cells():
    for shape in (4, 6), (0, 6), (4, 0):
        csr = blockcrs.to_csr(scipy.sparse.bsr_array(shape, blocksize=(2, 3)))
        assert csr.shape == shape and csr.nnz == 0


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_torch(name):
    backend = Backend(name)
    torch = backend.module
    for seed in range(8):
        bsr = random_bsr(seed).sorted_indices()
        index = [np.int32, np.int64][seed % 2]
        values = backend.put(bsr.data)
        tensor = torch.sparse_bsr_tensor(
            backend.put(bsr.indptr.astype(index)),
            backend.put(bsr.indices.astype(index)),
            values if seed < 4 else values.mT.contiguous().mT,
            bsr.shape,
            check_invariants=True,
        )
        csr = blockcrs.to_csr(tensor)
        arrays = [backend.get(a) for a in (csr.crow_indices(), csr.col_indices(), csr.values())]
        assert (
            csr.layout == torch.sparse_csr and csr.shape == bsr.shape and arrays[1].dtype == index
        )
        assert_same(arrays, bsr)

        j = blockcrs.Crs(blockcrs.BlockLayout.from_bsr(tensor), dtype=torch.float32)
        j.update(tensor.values())
        assert_same(j.to_numpy(), bsr)

    assert blockcrs.to_csr(tensor, index_dtype=torch.int32).col_indices().dtype == torch.int32
    with pytest.raises(blockcrs.InvalidArgument, match="gradient"):
        blockcrs.to_csr(tensor.requires_grad_())
    with pytest.raises(blockcrs.InvalidArgument, match="2 dimensions"):
        blockcrs.to_csr(torch.ones(2, 2, 2).to_sparse_bsr((1, 1)))


def test_arrays_from_one(backend):
    bsr = random_bsr(1)
    layout = blockcrs.BlockLayout.from_bsr_arrays(
        backend.put(bsr.indptr + 1),
        backend.put(bsr.indices + 1),
        bsr.blocksize,
        7,
        base=1,
        column_major=True,
        context=backend.context,
    )
    j = blockcrs.Crs(layout)
    j.update(backend.put(bsr.data.transpose(0, 2, 1)))
    assert_same(j.to_numpy(), bsr)


def test_other_matrices_are_refused():
    with pytest.raises(TypeError, match="not csr_array"):
        blockcrs.to_csr(random_bsr(0).tocsr())
