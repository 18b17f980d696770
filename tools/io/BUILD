load("//tools/bazel:defs.bzl", "blockcrs_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//examples:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

blockcrs_library(
    name = "io",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = [
        "@bzip2",
        "@fast_float",
        "@zlib",
    ],
)
