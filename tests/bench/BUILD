load("//tools/bazel:defs.bzl", "blockcrs_test")

blockcrs_test(
    name = "checker_test",
    size = "small",
    srcs = ["checker_test.cc"],
    deps = [
        "//bench/workloads",
        "//tests/support:backends",
    ],
)

sh_test(
    name = "report_test",
    size = "small",
    srcs = ["report_test.py"],
    data = ["//bench:report"],
)

sh_test(
    name = "conversion_test",
    srcs = ["conversion_test.py"],
    data = [
        "//bench:conversion",
        "//bench:report",
    ],
)
