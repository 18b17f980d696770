load("@cuda//:toolkit.bzl", "INCLUDE_DIRECTORY")
load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "sparse_test",
    srcs = glob([
        "*.cc",
        "*.cu",
        "*.h",
    ]),
    deps = [
        "//:blockcrs",
        "//kernels:tuning",
        "//sparse/interop:eigen",
        "//tests/support:fixture",
        "@eigen",
    ],
)

# It reads the headers from the checkout, so it is never cached.
sh_test(
    name = "misuse_test",
    size = "small",
    srcs = ["misuse_test.py"],
    args = [INCLUDE_DIRECTORY],
    env_inherit = ["PATH"],
    tags = [
        "external",
        "no-sandbox",
    ],
)
