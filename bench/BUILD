load("//tools/bazel:defs.bzl", "blockcrs_binary")

package(default_visibility = ["//tests:__subpackages__"])

filegroup(
    name = "report",
    srcs = ["report.py"] + glob(["figures/*.py"]),
)

blockcrs_binary(
    name = "conversion",
    srcs = ["conversion.cc"],
    deps = [
        "//bench/operations",
        "//bench/peers",
    ],
)

# Needs BLOCKCRS_CERES_BUILD; see docs/performance.md.
blockcrs_binary(
    name = "conversion_with_ceres",
    srcs = glob(["*_with_ceres.*"]),
    deps = [
        "//bench/operations",
        "//bench/peers",
        "@ceres_cuda",
    ],
)

blockcrs_binary(
    name = "memory",
    srcs = ["memory.cc"],
    deps = [
        "//context",
    ],
)

blockcrs_binary(
    name = "scale",
    srcs = ["scale.cc"],
    deps = [
        "//:blockcrs",
        "//bench/workloads:formula_bundle",
        "//bench/workloads:step_check",
        "@cli11",
    ],
)
