"""Markdown tables, with one number in a cell."""

import html
import re
from collections.abc import Sequence

from .results import HEADLINES, LARGE, TITLES, Results, Row, ratio, title

REAL = "(?!vary-|shape-|growth-)"
MAIN = "bal-49|bal-1778|split-|pose|ragged|skewed|rows-"
# For a solver's operations. The others tell a user nothing more.
SHOWN = "(?!vary-|shape-|growth-|bal-49|bal-1723|skewed|rows-)"
CONVERSIONS = [
    *(
        name
        for name in TITLES
        if not re.match("product/|weights/|normal/|schur/|step/|sums/inverse", name)
    ),
    *(f"cpu/{name}" for name in ("build/whole", "values/whole", "first/whole")),
]
PRODUCTS = ("product/forward", "product/transposed", "product/normal")
BUSY_ON_CPU = (*PRODUCTS, "normal/values", "schur/values", "step/product", "step/solve")
# The operation of each floor's time.
FLOORS = {"fill": "structure/whole", "copy": "values/whole", "bus": "pinned/whole"}


def number(value: float) -> str:
    """Three digits, or all that come before the point."""
    return f"{value:.{sum(value < limit for limit in (0.9995, 9.995, 99.95))}f}"


def text_of(words: str) -> str:
    """What Markdown shows as `words`."""
    return re.sub(r"([\\`*_\[\]|~$])", r"\\\1", html.escape(words, quote=False))


def table(header: Sequence[str], lines: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Leaves out the lines that have no number."""
    lines = [cells for cells in lines if any(cells[text_columns:])]
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, rule, *lines] if lines)


def time_of(row: Row | None) -> str:
    if row is None or not (row.ms or row.label):
        return ""
    if row.ms:
        return number(row.ms)
    return "ERROR" if row.label.startswith("ERROR") else "fails"


def floor_of(row: Row | None) -> str:
    return number(row.counters["floor_ms"]) if row and row.counters.get("floor_ms") else ""


def speed_ups(results: Results) -> str:
    def cell(workload: str, operation: str, peer_of: str) -> str:
        speed_up, peer = (
            results.speed_up(workload, operation, peer_of),
            results.peer(workload, peer_of),
        )
        return ratio(speed_up) if speed_up else "peer fails" if peer and not peer.ms else ""

    workloads = results.workloads("|".join((*LARGE, "bal-49"))) or results.workloads(REAL)
    lines = [
        [title(name), peer, *(cell(w, name, peer_of) for w in workloads)]
        for name, peer, peer_of in HEADLINES
    ]
    return table(["operation", "peer", *map(text_of, workloads)], lines, text_columns=2)


def conversions(results: Results, pattern: str) -> str:
    workloads = [
        w for w in results.workloads(pattern) if any((w, o) in results.rows for o in CONVERSIONS)
    ]
    lines = [
        [title(o), *(time_of(results.rows.get((w, o))) for w in workloads)] for o in CONVERSIONS
    ]
    lines += [
        [f"*{name} floor*", *(floor_of(results.rows.get((w, o))) for w in workloads)]
        for name, o in FLOORS.items()
    ]
    return table(["operation", *map(text_of, workloads)], lines)


def beside_peers(results: Results, pattern: str, operations: Sequence[str], peer: str) -> str:
    """The floor is that of the first operation."""
    header = ["workload", "floor"]
    where = "cpu/" if operations[0].startswith("cpu/") else ""
    for operation in operations:
        header += [title(operation.removeprefix(where)), peer]
    lines = []
    for w in results.workloads(pattern):
        lines.append([text_of(w), floor_of(results.rows.get((w, operations[0])))])
        for operation in operations:
            lines[-1] += [
                time_of(results.rows.get((w, operation))),
                time_of(results.peer(w, operation)),
            ]
    return table(header, lines)


def square_blocks(results: Results) -> str:
    operations = ("bsr/whole", "cpu/bsr/whole")
    lines = [
        [
            text_of(w),
            *(time_of(results.rows.get((w, o))) for o in operations),
            time_of(results.peer(w, operations[0])),
        ]
        for w in results.workloads("")
    ]
    return table(["workload", "`WriteCrs`", "on the CPU", "`bsr2csr`"], lines)


def times(results: Results, operations: Sequence[str], peer_of: str = "") -> str:
    """For the workloads to which the first operation applies."""
    lines = [
        [
            text_of(w),
            *(time_of(results.rows.get((w, o))) for o in operations),
            *([time_of(results.peer(w, peer_of))] if peer_of else []),
        ]
        for w in results.workloads(SHOWN)
        if (row := results.rows.get((w, operations[0]))) and (row.ms or row.label)
    ]
    return table(["workload", *map(title, operations), *(["peer"] if peer_of else [])], lines)


def around_products(results: Results) -> str:
    columns = {
        "product/plan": "constructor",
        "product/f": "Fx",
        "crs/transposed": "`Product`'s Jᵀy",
        "weights/factors": "weights",
        "weights/matrices": "with matrices",
    }
    lines = [
        [
            text_of(w),
            *(time_of(results.rows.get((w, o))) for o in columns),
            floor_of(results.rows.get((w, "weights/factors"))),
        ]
        for w in results.workloads(SHOWN)
    ]
    return table(["workload", *columns.values(), "copy"], lines)


def busy(results: Results) -> str:
    def cell(operation: str, load: str) -> str:
        where = "cpu/" if operation.startswith("cpu/") else ""
        name = f"{where}{load}/{operation.removeprefix(where)}"
        rows = [row for (_, o), row in results.rows.items() if o == name and row.ms]
        return ratio(max(row.ms / row.counters["idle_ms"] for row in rows)) if rows else ""

    operations = [*CONVERSIONS, *(f"cpu/{name}" for name in BUSY_ON_CPU)]
    lines = [[title(o), cell(o, "one-busy"), cell(o, "half-busy")] for o in operations]
    return table(["operation", "one core busy", "half of them"], lines)


def other_shapes(results: Results) -> str:
    operations = ("structure/whole", "construct/whole", "values/whole", "weights/factors")
    lines = [
        [w, *(time_of(results.rows.get((w, o))) for o in operations)]
        for w in results.workloads("vary-|shape-")
    ]
    return table(["workload", *map(title, operations)], lines)


def growth(results: Results) -> str:
    lines = []
    for operation in TITLES:
        small, large = (results.rows.get((f"growth-x{n}", operation)) for n in (1, 10))
        if small and large and small.ms and large.ms:
            peak = small.counters["peak_bytes"]
            memory = ratio(large.counters["peak_bytes"] / peak) if peak else ""
            lines.append([title(operation), ratio(large.ms / small.ms), memory])
    return table(["operation", "time", "peak memory"], lines)


def memory(results: Results) -> str:
    def cell(row: Row | None, counter: str) -> str:
        if not row or not row.ms or not row.counters["cells"]:
            return ""
        beyond_output = row.counters[counter] - row.counters["output_bytes"]
        return f"{beyond_output / row.counters['cells']:.1f}"

    columns = [
        (w, when) for w in results.workloads("bal-1778|pose|ragged") for when in ("held", "peak")
    ]
    lines = [
        [title(o), *(cell(results.rows.get((w, o)), f"{when}_bytes") for w, when in columns)]
        for o in TITLES
        if re.match("layout/|construct/|(transpose|normal|schur)/build|(product|step)/plan", o)
    ]
    return table(["operation", *(f"{w}, {when}" for w, when in columns)], lines)


def markdown(results: Results) -> str:
    cpu_products = [f"cpu/{name}" for name in PRODUCTS]
    sections = (
        (
            "Speed-ups",
            "How many times as fast as the peer. Other tables have milliseconds unless they say.",
            speed_ups(results),
        ),
        ("Conversions and sums", "", conversions(results, MAIN)),
        ("Conversions of files", "", conversions(results, "file-")),
        ("Conversions of other shapes", "", other_shapes(results)),
        (
            "Square blocks",
            "From BSR to CRS. `WriteCrs` validates its input, and `bsr2csr` does not.",
            square_blocks(results),
        ),
        (
            "Products",
            "Each is beside cuSPARSE's fastest call, which may use a stored Jᵀ.",
            beside_peers(results, f"{SHOWN}|vary-1|vary-sh|shape-(3|1x)", PRODUCTS, "cuSPARSE"),
        ),
        (
            "Products on the CPU",
            "Each is beside `Product` on the same threads, with Jᵀ stored.",
            beside_peers(results, SHOWN, cpu_products, "CRS"),
        ),
        (
            "Around the products",
            "Fx has E's cells between F's, and `Product` has no stored transpose.",
            around_products(results),
        ),
        (
            "The normal matrix",
            "The peer is Ceres on one core or, for dense-prior, cuBLAS's dense product.",
            times(
                results,
                ("normal/build", "normal/values", "cpu/normal/values"),
                peer_of="normal/values",
            ),
        ),
        (
            "The Schur complement",
            "The peer is Ceres, which forms the values alone, on the host's threads.",
            times(
                results,
                ("schur/build", "schur/values", "schur/diagonal", "cpu/schur/values"),
                peer_of="schur/values",
            ),
        ),
        (
            "The Schur product",
            "The five `Product`s are F, Eᵀ, the inverse blocks, E and Fᵀ, each stored in CRS.",
            beside_peers(results, SHOWN, ("step/product", "cpu/step/product"), "five"),
        ),
        (
            "The step",
            "Ten iterations on S, or on the normal equations where E cannot be eliminated.",
            times(
                results, ("step/solve", "step/retry", "step/once", "step/plan", "cpu/step/solve")
            ),
        ),
        ("Inverses", "", times(results, ("sums/inverse", "cpu/sums/inverse"))),
        (
            "A busy host",
            "The time over that on an idle host, on the workload where that is worst.",
            busy(results),
        ),
        (
            "Ten times the input",
            "How many times as much growth-x10 takes as growth-x1.",
            growth(results),
        ),
        ("Memory", "Bytes a cell beyond the output.", memory(results)),
    )
    parts = [
        "\n\n".join(filter(None, (f"## {name}", note, body)))
        for name, note, body in sections
        if body
    ]
    return "\n".join([*parts, *(f"Measured on {text_of(setup)}.\n" for setup in results.setups)])
