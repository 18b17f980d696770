load("//tools/bazel:defs.bzl", "blockcrs_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

# What is done with a result on the host. It must not depend on //sparse, which it checks.
blockcrs_library(
    name = "results",
    srcs = [
        "check.cc",
        "eigen_sums.cc",
        "eigen_sums.h",
        "writers.cc",
    ],
    hdrs = [
        "check.h",
        "host_crs.h",
        "options.h",
        "writers.h",
    ],
    implementation_deps = [
        "@eigen",
    ],
    deps = [
        "//tools/io",
        "//tools/problems",
    ],
)

blockcrs_library(
    name = "command",
    srcs = [
        "command_line.cc",
        "conversion.cc",
        "conversion.h",
        "convert.cc",
        "convert.h",
        "stopwatch.h",
    ],
    hdrs = ["command_line.h"],
    implementation_deps = [
        "//sparse",
        "@cli11",
    ],
    deps = [":results"],
)
