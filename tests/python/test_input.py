"""Input is converted, or refused by name."""

import array
import pickle

import blockcrs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Backend

CELLS = np.arange(1.0, 13).reshape(2, 2, 3)
J = np.hstack(CELLS)


def layout(context=None):
    return blockcrs.BlockLayout([2], [3, 3], [0, 2], [0, 1], context=context)


def converted(values, context=None):
    j = blockcrs.Crs(layout(context))
    j.update(values)
    return j.to_scipy().toarray()


class OnlyDlpack:
    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


def test_host_values_are_never_misread():
    constant = CELLS.copy()
    constant.flags.writeable = False
    for values in (
        CELLS.reshape(2, 6),
        CELLS.tolist(),
        np.asfortranarray(CELLS),
        np.repeat(CELLS.ravel(), 2)[::2],
        CELLS.ravel()[::-1].copy()[::-1],
        constant,
        *(CELLS.astype(t) for t in (">f8", "f2", "u1", "i8", np.longdouble)),
        np.frombuffer(b"x" + CELLS.tobytes(), offset=1),
        array.array("f", CELLS.ravel()),
        OnlyDlpack(np.asfortranarray(CELLS)),
    ):
        assert_array_equal(converted(values), J)


@pytest.mark.parametrize("on", ["cpu", "best"])
def test_any_librarys_values_serve_any_context(backend, on):
    context = getattr(blockcrs.Context, on)()
    doubled = backend.put(np.repeat(CELLS, 2, axis=2))
    for values in (
        backend.put(CELLS.astype(np.int32)),
        backend.put(CELLS.astype(np.float16)),
        doubled[:, :, ::2],
        backend.put(CELLS.swapaxes(1, 2).copy()).swapaxes(1, 2),
        OnlyDlpack(backend.put(CELLS)),
    ):
        assert_array_equal(converted(values, context), J)
    a = blockcrs.BlockMatrix(layout(context))
    a.update(backend.put(CELLS))
    assert_array_equal(backend.get(a @ backend.put(np.ones(6))), J.sum(1))


def test_a_product_is_narrow_only_if_both_factors_are():
    a = blockcrs.BlockMatrix(layout())
    for values, x, expected in ("f4", "f4", "f4"), ("f8", "f4", "f8"), ("f4", "i4", "f8"):
        a.update(CELLS.astype(values))
        assert (a @ np.ones(6, x)).dtype == expected


@pytest.mark.parametrize(
    ("values", "error", "words"),
    [
        (CELLS.astype(complex), TypeError, "values must hold real numbers, not complex128"),
        (None, TypeError, "values must hold real numbers"),
        (np.ma.masked_equal(CELLS, 3), TypeError, "values has masked entries"),
        (CELLS.transpose(0, 2, 1), ValueError, r"values has shape \(2, 3, 2\)"),
        (CELLS.reshape(6, 2), ValueError, r"not \(2, 2, 3\) or flat"),
        (np.ones(13), ValueError, "values has 13 entries, not 12"),
        (np.ones(11), blockcrs.InvalidLayout, "row block 0, cell 1"),
    ],
)
def test_bad_values(values, error, words):
    with pytest.raises(error, match=words):
        converted(values)


def test_cells_of_several_shapes_must_come_flat():
    j = blockcrs.Crs(blockcrs.BlockLayout([2], [3, 9], [0, 2], [0, 1]))
    with pytest.raises(ValueError, match="must be flat"):
        j.update(np.ones((2, 12)))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: blockcrs.Crs(J), "layout must be a BlockLayout"),
        (lambda: blockcrs.Crs(layout(), 1), "selection must be a Selection"),
        (lambda: layout("cuda"), "context must be a Context"),
        (lambda: blockcrs.StepSolver(layout(), 1.0), "num_e_blocks must be an integer"),
        (lambda: blockcrs.Crs(layout()).update(CELLS, np.ones(6)), "scaling=True"),
        (lambda: blockcrs.NormalMatrix(layout()).update(CELLS, []), "d is empty"),
        (lambda: blockcrs.BlockLayout([1], [1], [0, 1], [0], []), "cell_positions has 0"),
        (lambda: converted([[1.0], [2.0, 3.0]]), "values is not an array"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


def test_bad_vectors_lose_nothing():
    a, x = blockcrs.BlockMatrix(layout()), np.ones(6)
    with pytest.raises(ValueError, match="needs an update"):
        a @ x
    a.update(CELLS.copy())
    constant = np.frombuffer(bytes(16))
    for call, words in (
        (lambda: a.update(np.ones(3)), "only 3 values"),
        (lambda: a @ x[:5], "x has 5 entries, but needs 6"),
        (lambda: a @ x.reshape(3, 2), "x must be a vector"),
        (lambda: a.matvec(x, beta=1), "beta needs out"),
        (lambda: a.matvec(x, out=x[:2]), "overlap"),
        *(
            (lambda out=out: a.matvec(x, out=out), "out must be")
            for out in (constant, np.ones(4)[::2], np.ones(2, int), [0.0, 0.0])
        ),
    ):
        with pytest.raises(blockcrs.InvalidArgument, match=words):
            call()
    assert_array_equal(a @ x, J.sum(1))


def test_index_arrays():
    narrow = blockcrs.BlockLayout(np.uint8([2]), (3, 3), range(0, 3, 2), np.uint64([1, 0]))
    assert narrow.shape == (2, 6)
    assert blockcrs.BlockLayout([], [], [0], []).shape == (0, 0)
    with pytest.raises(TypeError, match="first_cell must hold integers, not float64"):
        blockcrs.BlockLayout([2], [3], [0.0, 1.0], [0])
    with pytest.raises(ValueError, match="cell_col_blocks must be flat"):
        blockcrs.BlockLayout([2], [3], [0, 1], [[0]])
    with pytest.raises(TypeError, match="dtype must be float32 or float64, not int32"):
        blockcrs.Crs(narrow, dtype=np.int32)


def test_errors_say_where_and_survive_pickling():
    with pytest.raises(ValueError, match="column block 4294967296 is out of range") as raised:
        blockcrs.BlockLayout([1, 1], [1], [0, 1, 2], [0, 2**32])
    error = pickle.loads(pickle.dumps(raised.value))
    assert (type(error), error.row_block, error.cell) == (blockcrs.InvalidLayout, 1, 1)

    blocks = blockcrs.BlockDiagonal(blockcrs.BlockLayout([1], [1, 1], [0, 1], [0]))
    blocks.update([2.0])
    with pytest.raises(blockcrs.NotPositiveDefinite) as singular:
        blocks.invert()
    assert singular.value.block == 1
    assert_array_equal(blocks.inverse.to_numpy()[2], [0.25, 0])

    with pytest.raises(OverflowError, match="int64"):
        blockcrs.Crs(blockcrs.BlockLayout([2**16], [2**16], [0, 1], [0]))


def test_a_matrix_with_no_values_is_not_handed_out():
    with pytest.raises(blockcrs.InvalidArgument, match="call update first"):
        blockcrs.Crs(layout()).to_scipy()


def test_a_gpu_that_is_not_there():
    with pytest.raises(blockcrs.Error):
        blockcrs.Context.cuda(1000)


def test_torch_tensors_that_mean_more_than_their_numbers():
    torch = Backend("torch-cpu").module
    values = torch.from_numpy(CELLS)
    with pytest.raises(ValueError, match="values requires a gradient"):
        converted(values.clone().requires_grad_())
    with pytest.raises(ValueError, match="values must be dense.*meta"):
        converted(values.to("meta"))
    with pytest.raises(ValueError, match="values must be dense"):
        converted(values.to_sparse())
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(ValueError, match="values requires a gradient"):
        converted(forward.make_dual(values, values))
    with pytest.raises(ValueError, match="values cannot be read"):
        torch.func.vmap(converted)(values[None])
    assert_array_equal(converted((values * -1j).conj().imag), J)
    assert_array_equal(converted(values.bfloat16()), J)


def test_traced_jax_arrays_are_refused():
    jax = Backend("jax-cpu").module
    with pytest.raises(ValueError, match="values is being traced"):
        jax.jit(converted)(CELLS)


def test_jax_without_64_bits():
    backend = Backend("jax-cpu")
    with backend.module.enable_x64(False):
        solver = blockcrs.StepSolver(layout())
        solver.update(backend.put(CELLS).astype("bfloat16"), backend.put([1, 0]))
        assert solver.gradient().dtype == np.float32
        assert_array_equal(backend.get(solver.gradient()), J[0])


def test_gpu_values_for_a_layout_of_lists_work_and_warn():
    with pytest.warns(UserWarning, match="runs on the CPU"):
        assert_array_equal(converted(Backend("torch-cuda").put(CELLS)), J)


def test_a_strided_gpu_array_of_an_unknown_library_is_refused():
    strided = Backend("cupy-cuda").put(np.ones(24))[::2]
    with pytest.raises(ValueError, match="values is not a contiguous array"):
        converted(OnlyDlpack(strided), blockcrs.Context.cuda())
