load("//tools/bazel:defs.bzl", "blockcrs_binary", "blockcrs_test")

exports_files(["bundle_adjust.py"])

blockcrs_binary(
    name = "bundle_adjust",
    srcs = ["bundle_adjust.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//context",
        "//examples/solver:bal_model",
        "//tools/io",
        "//tools/problems",
        "@cli11",
    ],
)

# It checks its own result, so it is a test as well as an example.
blockcrs_test(
    name = "own_allocator",
    srcs = ["own_allocator.cc"],
    deps = ["//:blockcrs"],
)

blockcrs_binary(
    name = "quickstart",
    srcs = ["quickstart.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//:blockcrs"],
)
