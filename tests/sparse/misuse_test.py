#!/usr/bin/env python3
"""Programs that must not compile, each with the cause in its first error."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CUDA_HEADERS = sys.argv.pop()

MISUSES = {
    "Crs<int> j(layout);": "Scalar must be float or double",
    "CrsView<double, unsigned> j(layout);": "Index must be int32_t or int64_t",
    "CellPlaces<size_t> places(layout);": "Index must be int32_t or int64_t",
    "ColumnNorms<long double> norms(layout);": "Scalar must be float or double",
    "BlockLayout(layout.context(), {sizes, ints, ints, ints});": "must hold int32_t or int64_t",
    "BlockLayout(layout.context(), {ints, ints, sizes, ints});": "must hold int32_t or int64_t",
    "Crs<double>(layout).Update(ints);": "must hold float or double",
    "LayoutArrays a; a.row_block_sizes = std::vector<int>(2, 6);": "dangling",
    "CrsView<double>(layout).Over(std::vector<double>(2));": "dangling",
}


class MisuseTest(unittest.TestCase):
    def compile(self, statement: str) -> subprocess.CompletedProcess[str]:
        include = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (include / "blockcrs").symlink_to(ROOT)
        return subprocess.run(
            ["g++", "-std=c++20", "-fsyntax-only", "-fmax-errors=2", "-xc++", "-"]
            + [f"-I{include}", f"-isystem{CUDA_HEADERS}"],
            input='#include "blockcrs/blockcrs.h"\nusing namespace blockcrs;\n'
            "void f(BlockLayout layout, std::vector<int> ints, std::vector<size_t> sizes) {\n"
            f"{statement}\n}}\n",
            capture_output=True,
            text=True,
        )

    def test_temporaries_serve_within_a_call(self) -> None:
        result = self.compile("Crs<double>(layout).Update(std::vector<double>(2));")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_misuses(self) -> None:
        for statement, cause in MISUSES.items():
            with self.subTest(statement):
                errors = self.compile(statement).stderr.split(" error: ")
                self.assertIn(cause, "".join(errors[1:2]))


if __name__ == "__main__":
    unittest.main()
