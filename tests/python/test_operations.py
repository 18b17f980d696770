"""Every operation, on seeded layouts, against dense matrices and SciPy."""

import blockcrs
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
from blockcrs import Selection
from numpy.testing import assert_array_equal
from support import Problem, assert_close


@pytest.fixture
def problems(backend):
    # JAX compiles for each new size of array.
    return [Problem(seed, backend) for seed in ([1] if backend.library == "jax" else range(12))]


def test_conversions(backend, problems):
    for p in problems:
        values, e, n = backend.put(p.values), p.num_e_blocks, p.num_e_cols
        j = blockcrs.Crs(p.layout)
        j.update(values)
        assert_array_equal(backend.dense(j), p.j)
        assert j.num_nonzeros == p.layout.num_nonzeros == np.count_nonzero(p.j)

        ft = blockcrs.Crs(p.layout, Selection.f(e).T, dtype="float32", scaling=True)
        ft.update(values, backend.put(p.d))
        assert_array_equal(backend.dense(ft), (p.j * p.d)[:, n:].T.astype(np.float32))

        ef = blockcrs.PartitionedCrs(p.layout, e, transposed=p.column_major, index_dtype=np.int64)
        ef.update(values)
        for part, expected in (ef.e, p.j[:, :n]), (ef.f, p.j[:, n:]):
            assert part.to_numpy()[1].dtype == np.int64
            assert_array_equal(
                part.to_scipy().toarray(), expected.T if p.column_major else expected
            )


def test_assembly(backend, problems):
    for p in problems:
        picks = p.rng.integers(len(p.cols), size=3 * len(p.cols))
        areas = p.heights[p.rows] * p.widths[p.cols]
        shares = [p.rng.standard_normal(areas[c]) for c in picks]
        total = np.zeros_like(p.values)
        for c, share in zip(picks, shares, strict=True):
            total[p.positions[c] :][: areas[c]] += share
        assembler = blockcrs.Assembler(
            *map(backend.put, (p.heights, p.widths, p.rows[picks], p.cols[picks])),
            column_major=p.column_major,
            context=backend.context,
        )
        j = blockcrs.Crs(assembler.layout)
        j.update(assembler.sum(backend.put(np.concatenate(shares))))
        assert_close(j.to_scipy().toarray(), p.dense(total))


def test_sums(backend, problems):
    for p in problems:
        values, d = backend.put(p.values), backend.put(p.d)
        norms = blockcrs.ColumnNorms(p.layout, Selection.e(p.num_e_blocks))
        norms.update(values)
        assert_close(backend.get(norms.squared()), (p.j**2).sum(0)[: p.num_e_cols])

        lower, full = blockcrs.NormalMatrix(p.layout), blockcrs.NormalMatrix(p.layout, full=True)
        lower.update(values, d)
        full.update(values, d)
        full.set_diagonal(None)
        assert_close(backend.dense(lower), np.tril(p.normal))
        assert_close(full.to_scipy().toarray(), p.j.T @ p.j)

        blocks = blockcrs.BlockDiagonal(p.layout)
        blocks.update(values, d)
        block = np.repeat(np.arange(len(p.widths)), p.widths)
        expected = p.normal * (block[:, None] == block)
        assert_close(blocks.to_scipy().toarray(), expected)
        assert_close(blocks.invert().to_scipy().toarray(), np.linalg.inv(expected))


def test_products(backend, problems):
    for p in problems:
        f = p.j[:, p.num_e_cols :]
        x, y = p.rng.standard_normal(f.shape[1]), p.rng.standard_normal(f.shape[0])
        a = blockcrs.BlockMatrix(p.layout, Selection.f(p.num_e_blocks))
        a.update(backend.put(p.values))
        assert a.shape == a.T.T.shape == f.shape
        assert_close(backend.get(a @ backend.put(x)), f @ x)
        assert_close(backend.get(a.T @ backend.put(y[:, None])), f.T @ y[:, None])
        normal = a.normal(backend.put(p.d))
        expected = p.normal[p.num_e_cols :, p.num_e_cols :] @ x
        assert_close(backend.get(normal @ backend.put(x)), expected)

        out = backend.put(y)
        if backend.library == "jax":
            with pytest.raises(blockcrs.InvalidArgument, match="out must be a writable"):
                a.matvec(x, out=out)
        else:
            assert a.matvec(x, out=out, alpha=2, beta=-1) is out
            assert_close(backend.get(out), 2 * f @ x - y)


def test_weights(backend, problems):
    for p in problems:
        factors, r = p.rng.uniform(1, 2, len(p.heights)), p.rng.standard_normal(len(p.j))
        matrices = [p.rng.standard_normal((h, h)) for h in p.heights]
        w = scipy.linalg.block_diag(*(f * m for f, m in zip(factors, matrices, strict=True)))
        weights = {
            "row_factors": backend.put(factors),
            "row_matrices": backend.put(np.concatenate([m.ravel() for m in matrices])),
        }
        weigher = blockcrs.Weigher(p.layout, row_matrices=True)
        values = backend.put(p.values)
        out = None if backend.library == "jax" else values
        values = weigher.weigh_values(values, **weights, column_scale=p.d, out=out)
        assert_close(p.dense(backend.get(values)), w @ p.j * p.d)
        assert_close(backend.get(weigher.weigh_residuals(backend.put(r), **weights)), w @ r)


@pytest.mark.parametrize("form", [blockcrs.SchurMatrix, blockcrs.SchurComplement])
def test_elimination(backend, problems, form):
    for p in problems:
        s, expected = form(p.layout, p.num_e_blocks), p.schur()
        s.update(backend.put(p.values), backend.put(2 * p.d))
        s.set_diagonal(backend.put(p.d))
        b = p.rng.standard_normal(len(p.d))
        x_f = np.linalg.solve(expected, backend.get(s.reduced_rhs(backend.put(b))))
        x_e = backend.get(s.back_substitute(backend.put(b), backend.put(x_f)))
        assert_close(np.concatenate([x_e, x_f]), np.linalg.solve(p.normal, b))
        if form is blockcrs.SchurMatrix:
            assert_close(backend.dense(s), np.tril(expected))
            assert_close(backend.get(s.to_dense()), expected)
        else:
            assert_close(backend.get(s @ backend.put(x_f)), expected @ x_f)
            block = np.repeat(np.arange(6), p.widths[p.num_e_blocks :])
            assert_close(backend.get(s.diagonal_blocks()), expected[block[:, None] == block])


@pytest.mark.parametrize("eliminates", [False, True])
def test_step(backend, problems, eliminates):
    for p in problems:
        r = p.rng.standard_normal(len(p.j))
        solver = blockcrs.StepSolver(p.layout, p.num_e_blocks * eliminates)
        result = solver.solve(*map(backend.put, (p.values, r, p.d)), tolerance=1e-13)
        step = -np.linalg.solve(p.normal, p.j.T @ r)
        assert result.converged and not result.failed and result.iterations > 0
        assert_close(backend.get(result.step), step, 1e-9)
        assert result.predicted_decrease == pytest.approx((r @ r - sum((p.j @ step + r) ** 2)) / 2)
        assert_close(backend.get(solver.gradient()), p.j.T @ r)
        norms = np.linalg.norm(p.j, axis=0)
        assert_close(backend.get(solver.damping(4)), np.where(norms, 2 * norms, 1))
        assert not solver.step(p.d, tolerance=0, max_iterations=1).converged


def test_a_failed_step_says_why():
    p = Problem(0)
    result = blockcrs.StepSolver(p.layout).solve(p.values, np.full(len(p.j), np.nan), p.d)
    assert result.failed and "finite" in result.status and not result.step.any()


def test_operators_serve_scipys_solvers():
    p = Problem(3)
    a, s = blockcrs.BlockMatrix(p.layout), blockcrs.SchurComplement(p.layout, p.num_e_blocks)
    a.update(p.values)
    s.update(p.values, p.d)
    solvers = scipy.sparse.linalg
    for operator, dense in (a.normal(p.d), p.normal), (s, p.schur()):
        b = p.rng.standard_normal(len(dense))
        for solve in solvers.cg, solvers.minres, solvers.gmres:
            assert_close(solve(operator, b, rtol=1e-13)[0], np.linalg.solve(dense, b), 1e-8)
    r = p.rng.standard_normal(len(p.j))
    expected = np.linalg.solve(p.j.T @ p.j + np.eye(len(p.d)), p.j.T @ r)
    assert_close(solvers.lsqr(a, r, damp=1, atol=1e-14, btol=1e-14)[0], expected, 1e-8)
    assert_close(solvers.aslinearoperator(a.T) @ np.eye(len(r)), p.j.T)
