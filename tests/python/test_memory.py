"""What is shared, what is copied, and how long it lives."""

import gc
import subprocess
import sys
import weakref

import blockcrs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Backend, Problem, need_gpu


def test_an_update_changes_views_and_not_copies(backend):
    p = Problem(1, backend)
    j = blockcrs.Crs(p.layout)
    j.update(p.values)
    view, copy = backend.arrays_of(j)[2], backend.arrays_of(j, copy=True)[2]
    first = backend.get(copy).copy()
    j.update(2 * p.values)
    shares = backend.library != "jax" and backend.name != "numpy-cuda"
    assert_array_equal(backend.get(view), first * (2 if shares else 1))
    assert_array_equal(backend.get(copy), first)


def test_a_view_outlives_its_matrix(backend):
    p = Problem(1, backend)
    j = blockcrs.Crs(p.layout)
    j.update(p.values)
    view, expected = backend.arrays_of(j)[2], j.to_numpy(copy=True)[2]
    storage = weakref.ref(j._storage)
    for _ in range(8):  # These would take the memory, were it free.
        j = blockcrs.Crs(p.layout)
        j.update(0 * p.values)
    assert_array_equal(backend.get(view), expected)
    del view
    gc.collect()
    assert storage() is None


def test_scipy_cannot_rearrange_a_shared_structure():
    p = Problem(1)
    j = blockcrs.Crs(p.layout)
    j.update(0 * p.values)
    with pytest.raises(ValueError, match="read-only"):
        j.to_scipy().eliminate_zeros()


def test_values_are_borrowed_and_kept_alive():
    p = Problem(1)
    a, values, x = blockcrs.BlockMatrix(p.layout), p.values.copy(), np.ones(len(p.d))
    a.update(values)
    before, alive = a @ x, weakref.ref(values)
    values *= 2
    del values
    assert_array_equal(a @ x, 2 * before)
    a.update(p.values)
    assert alive() is None


def test_a_tensor_whose_memory_moves_is_not_read():
    p, values = Problem(1), Backend("torch-cpu").put(Problem(1).values)
    a = blockcrs.BlockMatrix(p.layout)
    a.update(values)
    values.share_memory_()
    with pytest.raises(ValueError, match="moved"):
        a @ p.d


def test_autograd_notices_that_a_view_has_changed():
    p = Problem(1)
    x, j = Backend("torch-cpu").put(p.d).requires_grad_(), blockcrs.Crs(p.layout)
    j.update(p.values)
    total = (j.to_torch() @ x).sum()
    j.update(2 * p.values)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        total.backward()


def test_the_pool_gives_idle_memory_back():
    need_gpu()
    context = blockcrs.Context.cuda()
    side = 20_000  # 4.8 GB of CRS: more than a 32nd of any card of up to 150 GB.
    j = blockcrs.Crs(blockcrs.BlockLayout([side], [side], [0, 1], [0], context=context))
    held = context.reserved_bytes
    assert held >= 12 * side**2
    del j
    context.synchronize()
    assert context.reserved_bytes < held
    context.trim()
    assert context.reserved_bytes < held // 32


def test_importing_loads_no_framework():
    code = "import sys, blockcrs; print({'scipy', 'torch', 'cupy', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
