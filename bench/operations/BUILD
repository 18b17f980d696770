load("//tools/bazel:defs.bzl", "blockcrs_library")

# The library's rows.
blockcrs_library(
    name = "operations",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = [
        "//bench/workloads:step_check",
        "//sparse/interop:product",
    ],
    visibility = ["//bench:__subpackages__"],
    deps = ["//bench/harness"],
)
