load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "elimination_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//:blockcrs",
        "//kernels:schur",
        "//kernels:step",
        "//tests/support:fixture",
    ],
)
