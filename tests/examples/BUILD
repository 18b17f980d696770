load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "bundle_adjustment_test",
    srcs = ["bundle_adjustment_test.cc"],
    # Thousands of short parallel loops crawl when other tests hold the cores.
    env = {"OMP_NUM_THREADS": "1"},
    deps = [
        "//context",
        "//examples/solver:bal_model",
        "//tests/support:backends",
        "//tools/problems",
    ],
)

blockcrs_test(
    name = "ceres_model_test",
    srcs = ["ceres_model_test.cc"],
    deps = [
        "//bench/solver:ceres_problems",
        "//examples/solver:ceres_model",
        "//tests/support:backends",
    ],
)

sh_test(
    name = "bundle_adjust_test",
    srcs = ["bundle_adjust_test.sh"],
    args = ["$(rootpath //examples:bundle_adjust)"],
    data = ["//examples:bundle_adjust"],
)

sh_test(
    name = "quickstart_test",
    srcs = ["quickstart_test.sh"],
    args = ["$(rootpath //examples:quickstart)"],
    data = ["//examples:quickstart"],
)
