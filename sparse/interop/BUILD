load("//tools/bazel:defs.bzl", "blockcrs_library")

package(default_visibility = ["//visibility:public"])

blockcrs_library(
    name = "product",
    srcs = glob(
        ["*product*"],
        exclude = ["product.h"],
    ),
    hdrs = ["product.h"],
    implementation_deps = [
        "//context:cusparse_handle",
        "//kernels:layout",
        "//kernels:products",
    ],
    deps = [
        "//context",
        "//sparse",
    ],
)

blockcrs_library(
    name = "eigen",
    hdrs = ["eigen.h"],
    deps = [
        "//context",
        "//sparse",
        "@eigen",
    ],
)

# The Ceres that :ceres is built against.
label_flag(
    name = "ceres_library",
    build_setting_default = "@ceres",
)

blockcrs_library(
    name = "ceres",
    srcs = glob(
        ["*ceres*"],
        exclude = ["ceres.h"],
    ),
    hdrs = ["ceres.h"],
    deps = [
        ":ceres_library",
        "//context",
        "//sparse",
    ],
)

blockcrs_library(
    name = "mpi",
    srcs = ["mpi.cc"],
    hdrs = ["mpi.h"],
    deps = [
        "//context",
        "//sparse",
        "@mpi",
    ],
)
