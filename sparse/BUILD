load("//tools/bazel:defs.bzl", "blockcrs_library")

blockcrs_library(
    name = "sparse",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = [
        "//kernels:formats",
        "//kernels:normal",
        "//kernels:products",
        "//kernels:schur",
        "//kernels:step",
        "//kernels:structure",
        "//kernels:values",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//context",
        "//sparse/types",
    ],
)
