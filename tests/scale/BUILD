load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "formula_bundle_test",
    srcs = [
        "formula_bundle_test.cc",
        "host_update_test.cc",
    ],
    deps = [
        "//:blockcrs",
        "//bench/workloads:formula_bundle",
        "//kernels:tuning",
        "//tests/support:backends",
    ],
)

# The binary checks itself, on the GPU if there is one.
sh_test(
    name = "scale_test",
    srcs = ["//bench:scale"],
    args = ["--scale=0.0005"],
)
