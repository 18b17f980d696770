load("//tools/bazel:defs.bzl", "blockcrs_library", "precompiled_header")

package(
    default_testonly = True,
    default_visibility = ["//visibility:public"],
)

precompiled_header(
    name = "precompiled",
    src = "googletest.cc",
    deps = ["@googletest"],
)

blockcrs_library(
    name = "backends",
    srcs = ["backends.cc"],
    hdrs = ["backends.h"],
    deps = [
        "//context",
        "@googletest",
    ],
)

blockcrs_library(
    name = "shapes",
    srcs = [
        "shape.cc",
        "shapes.cc",
    ],
    hdrs = [
        "shape.h",
        "shapes.h",
    ],
    implementation_deps = ["//kernels:tuning"],
)

blockcrs_library(
    name = "oracle",
    srcs = ["oracle.cc"],
    hdrs = ["oracle.h"],
    implementation_deps = ["@eigen"],
    deps = [
        ":shapes",
        "//sparse",
    ],
)

blockcrs_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = [
        ":oracle",
        "//context",
        "//sparse",
        "@googletest",
    ],
)

blockcrs_library(
    name = "layouts",
    srcs = ["layouts.cc"],
    hdrs = ["layouts.h"],
    deps = [
        ":shapes",
        "//context",
        "//sparse",
    ],
)

blockcrs_library(
    name = "poison",
    hdrs = ["poison.h"],
    deps = ["//context"],
)

blockcrs_library(
    name = "fixture",
    srcs = ["fixture.cc"],
    hdrs = [
        "fixture.h",
        "output.h",
    ],
    deps = [
        ":backends",
        ":compare",
        ":layouts",
        ":oracle",
        ":poison",
        ":shapes",
    ],
)
