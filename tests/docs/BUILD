load("//tools/bazel:defs.bzl", "blockcrs_test")

# It reads the whole checkout, which no list of inputs describes, so it is never cached.
sh_test(
    name = "docs_test",
    size = "small",
    srcs = ["docs_test.py"],
    tags = [
        "external",
        "no-sandbox",
    ],
)

blockcrs_test(
    name = "snippets_test",
    size = "small",
    srcs = [
        "example.h",
        "guide_test.cc",
        "schur_test.cc",
        "step_test.cc",
        "sums_test.cc",
        "writer_test.cu",
    ],
    deps = [
        "//:blockcrs",
        "//sparse/interop:eigen",
        "//tests/support:fixture",
        "@cholmod",
        "@cuda//:cusolver",
        "@eigen",
    ],
)
