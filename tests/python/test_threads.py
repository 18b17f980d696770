"""Threads, the GIL and forks."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import blockcrs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import need_gpu

ROWS = 100_000


def tall_matrix(context=None):
    layout = blockcrs.BlockLayout.from_bsr_arrays(
        np.arange(ROWS + 1), np.arange(ROWS) % 2, (2, 3), 2, context=context
    )
    a = blockcrs.BlockMatrix(layout)
    a.update(np.ones(layout.num_values))
    return a


def test_threads_share_one_matrix(backend):
    a = tall_matrix(blockcrs.Context.cuda() if backend.device == "cuda" else None)

    def multiply(factor):
        return backend.get(a.T @ backend.put(np.full(2 * ROWS, float(factor))))

    with ThreadPoolExecutor(4) as pool:
        for factor, product in enumerate(pool.map(multiply, range(40))):
            assert_array_equal(product, np.full(6, factor * ROWS))


def test_work_releases_the_gil():
    """Python takes the GIL from no thread here, so the other runs only if a product lets go."""
    a, x, y = tall_matrix(), np.ones(6), np.empty(2 * ROWS)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(a.matvec(x, out=y) is y and ran.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_python_ends_while_a_daemon_thread_works():
    code = """
import threading, blockcrs
layout = blockcrs.BlockLayout([500], [500], [0, 1], [0])
started = threading.Event()
def work():
    while blockcrs.Crs(layout):
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0


def exit_code_of_fork(target):
    worker = multiprocessing.get_context("fork").Process(target=target, daemon=True)
    worker.start()
    worker.join(60)
    return worker.exitcode


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_worker_forked_during_a_product_multiplies():
    a, y, done = tall_matrix(), np.ones(2 * ROWS), threading.Event()

    def keep_busy():
        while not done.is_set():
            a.T @ y

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        for _ in range(3):
            assert exit_code_of_fork(lambda: assert_array_equal(a.T @ y, ROWS)) == 0
    finally:
        done.set()
        busy.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_is_refused_the_gpu():
    need_gpu()
    a = tall_matrix(blockcrs.Context.cuda())

    def work():
        with pytest.raises(blockcrs.CudaError):
            a @ np.ones(6)
        assert_array_equal(tall_matrix() @ np.ones(6), 3)

    assert exit_code_of_fork(work) == 0
    assert_array_equal(a @ np.ones(6), 3)
