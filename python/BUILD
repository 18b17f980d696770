load("//tools/bazel:defs.bzl", "blockcrs_binary")

# Users get the package from pip. This build of it is for the tests.
blockcrs_binary(
    name = "blockcrs/_core.so",
    srcs = glob(["binding/*"]),
    linkopts = ["-Wl,--exclude-libs,ALL"],
    linkshared = True,
    deps = [
        "//:blockcrs",
        "@blockcrs_python//:nanobind",
    ],
)

filegroup(
    name = "python",
    srcs = glob(["blockcrs/*.py*"]) + [":blockcrs/_core.so"],
    visibility = ["//tests:__subpackages__"],
)
