load("//tools/bazel:defs.bzl", "blockcrs_library")
load("//tools/install:install.bzl", "install", "optional_part")

package(default_visibility = ["//visibility:public"])

exports_files([
    "LICENSE",
    "docs/python.md",
])

blockcrs_library(
    name = "blockcrs",
    hdrs = ["blockcrs.h"],
    deps = [
        "//context",
        "//sparse",
    ],
)

config_setting(
    name = "handles_are_installed",
    constraint_values = [
        "@cuda//:cublas_is_installed",
        "@cuda//:cusparse_is_installed",
    ],
    visibility = ["//visibility:private"],
)

install(
    name = "install",
    commands = ["//tools:blockcrs"],
    libraries = {
                    ":blockcrs": "blockcrs",
                    "//sparse/interop:eigen": "blockcrs_eigen",
                } | optional_part("//context:handles", ":handles_are_installed") |
                optional_part("//sparse/interop:ceres", "@ceres//:ceres_is_installed") |
                optional_part("//sparse/interop:mpi", "@mpi//:mpi_is_installed") |
                optional_part("//sparse/interop:product", "@cuda//:cusparse_is_installed"),
)

install(
    name = "install_core",
    libraries = {":blockcrs": "blockcrs"},
)
