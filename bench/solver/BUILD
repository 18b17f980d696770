load("//tools/bazel:defs.bzl", "blockcrs_binary", "blockcrs_library")

blockcrs_library(
    name = "ceres_problems",
    srcs = ["ceres_problems.cc"],
    hdrs = ["ceres_problems.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//sparse/interop:ceres",
        "//tools/problems",
    ],
)

# Ceres 2.1 multiplies on one thread; docs/bundle-adjustment.md says how to choose another.
blockcrs_binary(
    name = "solver",
    srcs = [
        "bal_for_ceres.h",
        "runs.cc",
        "runs.h",
        "solver.cc",
    ],
    deps = [
        ":ceres_problems",
        "//examples/solver:bal_model",
        "//examples/solver:ceres_model",
        "//tools/io",
        "@cli11",
    ],
)

blockcrs_binary(
    name = "ceres_jacobian",
    srcs = [
        "bal_for_ceres.h",
        "ceres_jacobian.cc",
    ],
    deps = [
        "//:blockcrs",
        "//sparse/interop:ceres",
        "//tools/io",
        "//tools/problems",
    ],
)
