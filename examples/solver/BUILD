load("//tools/bazel:defs.bzl", "blockcrs_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//examples:__pkg__",
    "//tests:__subpackages__",
])

blockcrs_library(
    name = "trust_region",
    srcs = ["trust_region.cc"],
    hdrs = ["trust_region.h"],
    deps = ["//:blockcrs"],
)

blockcrs_library(
    name = "bal_model",
    srcs = ["bal_model.cu"],
    hdrs = ["bal_model.h"],
    deps = [
        ":trust_region",
        "//tools/problems",
    ],
)

blockcrs_library(
    name = "ceres_model",
    srcs = ["ceres_model.cc"],
    hdrs = ["ceres_model.h"],
    deps = [
        ":trust_region",
        "//sparse/interop:ceres",
    ],
)
