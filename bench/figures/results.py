"""The benchmark's JSON as rows, and what they are called."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

LARGE = ("bal-1778", "split-1778", "pose", "ragged")
TITLES = {
    "layout/flat": "Layout",
    "structure/whole": "Structure",
    "structure/split": "Structure, E/F",
    "construct/whole": "Constructor",
    "construct/split": "Constructor, E/F",
    "build/whole": "Constructor and values",
    "values/whole": "Values",
    "values/split": "Values, E/F",
    "values/scaled": "Values, scaled",
    "pageable/whole": "Pageable values",
    "pinned/whole": "Pinned values",
    "first/whole": "First conversion",
    "transpose/build": "Transpose",
    "transpose/values": "Transpose, values alone",
    "normal/build": "JᵀJ",
    "normal/values": "JᵀJ, values alone",
    "sums/norms": "Column norms",
    "sums/blocks": "Block diagonal",
    "product/plan": "BlockMatrix constructor",
    "product/forward": "Jx",
    "product/transposed": "Jᵀy",
    "product/normal": "JᵀJx",
    "weights/factors": "Weights",
    "schur/build": "S",
    "schur/values": "S, values alone",
    "schur/diagonal": "S, a new D",
    "sums/inverse": "Inverse",
    "step/product": "S·x",
    "step/plan": "StepSolver constructor",
    "step/solve": "A step",
    "step/retry": "A step, a new D",
    "step/once": "Likewise, one iteration",
}
# What a user cares about most: an operation, its peer, and whose row that is.
HEADLINES = (
    ("structure/whole", "Ceres", "structure/whole"),
    ("structure/split", "Ceres", "structure/split"),
    ("construct/whole", "Ceres's structure", "structure/whole"),
    ("values/whole", "Ceres", "values/whole"),
    ("values/split", "Ceres", "values/split"),
    ("pageable/whole", "Ceres", "pageable/whole"),
    ("half-busy/pageable/whole", "Ceres", "half-busy/pageable/whole"),
    ("pinned/whole", "Ceres", "pinned/whole"),
    ("transpose/build", "cuSPARSE", "transpose/build"),
    ("normal/build", "cuSPARSE", "normal/build"),
    ("product/forward", "cuSPARSE", "product/forward"),
    ("product/transposed", "cuSPARSE, Jᵀ stored", "product/transposed"),
    ("product/normal", "cuSPARSE, Jᵀ stored", "product/normal"),
    ("schur/values", "Ceres, all cores", "schur/values"),
    ("step/product", "five `Product`s", "step/product"),
    ("cpu/values/whole", "Ceres, one core", "cpu/values/whole"),
)


@dataclass
class Row:
    """One measurement. With no time, `label` says why."""

    ms: float
    label: str
    counters: dict[str, float]


@dataclass
class Results:
    """Rows by workload and operation. An operation's peers are from its own run."""

    rows: dict[tuple[str, str], Row] = field(default_factory=dict)
    peers: dict[tuple[str, str], list[Row]] = field(default_factory=dict)
    setups: list[str] = field(default_factory=list)
    shrunk: bool = False

    def workloads(self, pattern: str) -> list[str]:
        return list(dict.fromkeys(w for w, _ in self.rows if re.match(pattern, w)))

    def peer(self, workload: str, operation: str) -> Row | None:
        """The fastest, or else one that failed."""
        peers = self.peers.get((workload, operation), [])
        return min(peers, key=lambda row: (not row.ms, row.ms), default=None)

    def speed_up(self, workload: str, operation: str, peer_of: str) -> float | None:
        ours, theirs = self.rows.get((workload, operation)), self.peer(workload, peer_of)
        return theirs.ms / ours.ms if ours and ours.ms and theirs and theirs.ms else None


def load(paths: Iterable[Path]) -> Results:
    """A later file's rows replace an earlier one's."""
    results = Results()
    for path in paths:
        try:
            add_run(results, path.read_text(encoding="utf-8"))
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a whole report of the benchmark: {error}") from error
    return results


def add_run(results: Results, text: str) -> None:
    run = json.loads(text)
    context = run["context"]
    hardware = [
        context[key] for key in ("gpu", "cpu") if not context.get(key, "none").startswith("none")
    ]
    setup = "; ".join([*hardware, f"seed {context['seed']}"])
    if setup not in results.setups:
        results.setups.append(setup)
    results.shrunk |= "scale" in context

    peers: dict[tuple[str, str], list[Row]] = {}
    for entry in run["benchmarks"]:
        if entry["run_type"] != "iteration":
            continue
        workload, operation = entry["name"].split("/iterations:")[0].split("/", 1)
        counters = {key: value for key, value in entry.items() if isinstance(value, float)}
        row = Row(entry["real_time"], entry.get("label", ""), counters)
        if "is_peer" not in counters:
            results.rows[workload, operation] = row
            results.peers[workload, operation] = peers.get((workload, operation), [])
        elif row.ms or row.label:
            peers.setdefault((workload, operation.rpartition("/")[0]), []).append(row)


def ratio(value: float) -> str:
    return f"{value:.{sum(value < limit for limit in (1.995, 19.95))}f}×"


def title(operation: str) -> str:
    if operation.startswith("cpu/"):
        return f"CPU: {title(operation.removeprefix('cpu/'))}"
    if operation.startswith("half-busy/"):
        return f"{title(operation.removeprefix('half-busy/'))}, half the cores busy"
    return TITLES[operation]
