load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "elimination_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # The tests' own code takes far longer to optimise than to run.
    copts = ["-Og"],
    deps = [
        "//:blockcrs",
        "//kernels:schur",
        "//kernels:step",
        "//tests/support:fixture",
    ],
)
