"""The snippets of docs/python.md, in order, and the example."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("with_torch", [False, True])
def test_snippets(with_torch):
    if with_torch:
        pytest.importorskip("torch")
    page = (ROOT / "docs/python.md").read_text("utf-8")
    snippets = re.findall(r"^```python\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    assert len(snippets) > 3
    names = {}
    for snippet in snippets:
        if with_torch or "torch" not in snippet:
            exec(snippet, names)


def test_the_example_reaches_ceres_cost():
    pytest.importorskip("torch")
    path = Path(os.environ.get("BLOCKCRS_DATA", ""), "bal/problem-21-11315-pre.txt")
    if not path.exists():
        pytest.skip("needs BLOCKCRS_DATA")
    command = [sys.executable, ROOT / "examples/bundle_adjust.py", path]
    cost = float(subprocess.check_output(command, text=True).split()[-1])
    assert cost == pytest.approx(3.037865e4, rel=1e-4)
