load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "kernels_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//kernels:layout",
        "//kernels:structure",
        "//tests/support:backends",
        "//tests/support:fixture",
        "//tests/support:layouts",
        "//tests/support:shapes",
    ],
)
