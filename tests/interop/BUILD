load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "product_test",
    srcs = [
        "bsr_test.cc",
        "product_test.cc",
    ],
    deps = [
        "//:blockcrs",
        "//context",
        "//context:handles",
        "//sparse/interop:product",
        "//tests/support:backends",
        "//tests/support:fixture",
    ],
)

blockcrs_test(
    name = "ceres_test",
    srcs = [
        "ceres_test.cc",
        "guide_test.cc",
    ],
    deps = [
        "//:blockcrs",
        "//sparse/interop:ceres",
        "//sparse/interop:product",
        "//tests/support:backends",
    ],
)
