load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "products_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//:blockcrs",
        "//kernels:products",
        "//tests/support:fixture",
    ],
)
