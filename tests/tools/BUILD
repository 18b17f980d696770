load("//tools/bazel:defs.bzl", "blockcrs_library", "blockcrs_test")

package(default_testonly = True)

blockcrs_library(
    name = "fixtures",
    hdrs = [
        "samples.h",
        "scratch.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = ["@googletest"],
)

blockcrs_test(
    name = "files_test",
    size = "small",
    srcs = [
        "bal_test.cc",
        "data_test.cc",
        "graphs_test.cc",
        "readers_fuzzer.cc",
        "readers_test.cc",
        "reading.h",
        "results_test.cc",
    ],
    deps = [
        ":fixtures",
        "//tests/support:backends",
        "//tools/command:results",
        "//tools/io",
        "//tools/problems",
        "@bzip2",
        "@zlib",
    ],
)

blockcrs_test(
    name = "command_test",
    size = "small",
    srcs = ["command_test.cc"],
    deps = [
        ":fixtures",
        "//context",
        "//tests/support:backends",
        "//tools/command",
    ],
)

blockcrs_test(
    name = "process_test",
    size = "small",
    srcs = ["process_test.cc"],
    data = ["//tools:blockcrs"],
    env = {"BLOCKCRS_COMMAND": "$(rootpath //tools:blockcrs)"},
    linkopts = ["-lutil"],
    deps = [":fixtures"],
)
