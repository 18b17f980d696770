#!/usr/bin/env python3
"""Runs the benchmark on the CPU at a tiny scale. It checks every output; no time is judged."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

GRAPH = "EDGE_SE2 0 1 1 0 0 1 0 0 1 0 1\nEDGE_SE2 2 1 1 0 0 1 0 0 1 0 1\n"


class ConversionTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out.json"

    def benchmark(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["bench/conversion", "--scale=0.0005", f"--benchmark_out={self.out}", *arguments],
            env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            text=True,
        )

    def rows(self, *arguments: str | Path) -> dict[str, Any]:
        result = self.benchmark(*arguments)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        entries = json.loads(self.out.read_text())["benchmarks"]
        return {entry["name"].split("/iterations")[0]: entry for entry in entries}

    def test_every_operation_reaches_the_report(self) -> None:
        rows = self.rows("--backend=cpu", "--no-busy")
        self.assertGreater(len(rows), 150)
        untimed = {name for name, row in rows.items() if not row["real_time"]}
        two_e_cells = ("pose", "ragged", "skewed", "mesh", "loops")
        schur = (
            "schur/build",
            "schur/values",
            "schur/diagonal",
            "step/product",
            "step/product/five",
        )
        expected = {f"{w}/cpu/{o}" for w in two_e_cells for o in schur}
        for_square_cells = {name for name in rows if "/bsr/" in name or "/values/eigen" in name}
        self.assertEqual(untimed - for_square_cells, expected)
        self.assertGreater(rows["pose/cpu/normal/values/eigen"]["real_time"], 0)
        self.assertIn("ragged/cpu/bsr/whole", untimed)
        self.assertGreater(rows["mesh/cpu/bsr/whole"]["real_time"], 0)
        values = rows["pose/cpu/values/whole"]
        self.assertEqual(values["nonzeros"], 750 * 72)
        self.assertGreater(values["floor_ms"], 0)
        self.assertAlmostEqual(values["bytes_per_second"] / values["nonzeros_per_second"], 16)
        built = rows["pose/cpu/build/whole"]
        self.assertEqual(built["peer_ms"], rows["pose/cpu/build/whole/eigen"]["real_time"])
        self.assertEqual(built["output_bytes"], 750 * 72 * 12 + (750 * 6 + 1) * 4)

        tables = subprocess.check_output(["bench/report.py", self.out], text=True)
        for words in ("CPU: Values", "| bal-1778 |", "## Products on the CPU", "| rig |"):
            self.assertIn(words, tables)

    def test_a_file_with_no_gpu(self) -> None:
        graph = self.folder / "my graph.g2o"
        graph.write_text(GRAPH)
        rows = self.rows(graph, "--no-peers", "--no-busy")
        operations = [f"{name}/whole" for name in ("build", "bsr", "values", "first")]
        operations += ["normal/values"]
        operations += [f"product/{name}" for name in ("forward", "transposed", "normal")]
        operations += ["schur/values", "step/product", "step/solve"]
        names = [f"file-my_graph.g2o/cpu/{name}" for name in operations]
        self.assertEqual(list(rows), names)
        self.assertEqual(rows[names[0]]["nonzeros"], 36)

    def test_busy_rows_stand_beside_their_idle_time_and_their_peer(self) -> None:
        rows = self.rows("--benchmark_filter=pose/cpu/.*busy/build")
        for load in ("one-busy", "half-busy"):
            row = rows[f"pose/cpu/{load}/build/whole"]
            self.assertGreater(row["idle_ms"], 0)
            self.assertEqual(
                row["peer_ms"], rows[f"pose/cpu/{load}/build/whole/eigen"]["real_time"]
            )

    def test_bad_arguments(self) -> None:
        for argument, cause in (
            (str(self.folder / "absent.g2o"), "absent.g2o"),
            ("--sed=1", "--sed"),
            ("--benchmark_filter=nothing", "nothing"),
            ("--backend=cuda", "error: "),
        ):
            result = self.benchmark(argument)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
