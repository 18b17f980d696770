load("//tools/bazel:defs.bzl", "blockcrs_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
])

# The workloads, and the check of a result. It calls none of the library's conversions.
blockcrs_library(
    name = "workloads",
    srcs = glob(
        [
            "*.cc",
            "*.cu",
        ],
        exclude = ["formula_bundle.cu"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "formula_bundle.h",
            "step_check.h",
        ],
    ),
    implementation_deps = ["@eigen"],
    deps = [
        "//context",
        "//sparse",
        "//tools/problems",
    ],
)

blockcrs_library(
    name = "formula_bundle",
    srcs = ["formula_bundle.cu"],
    hdrs = ["formula_bundle.h"],
    deps = [":workloads"],
)

blockcrs_library(
    name = "step_check",
    hdrs = ["step_check.h"],
    deps = ["//:blockcrs"],
)
