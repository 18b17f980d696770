"""The cc_* rules with this project's conventions.

Headers are included as "blockcrs/<package>/<file>.h", .cu files in `srcs` go through nvcc, and
everything is linked statically. Other attributes are those of the cc_* rule.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":nvcc.bzl", "nvcc_objects")

def _compile(rule, name, srcs = [], hdrs = [], deps = [], copts = [], **kwargs):
    helper = {key: kwargs[key] for key in ["target_compatible_with", "testonly"] if key in kwargs}
    helper.update(tags = ["manual"], visibility = ["//visibility:private"])

    def headers(suffix, files, deps, **attributes):
        cc_library(
            name = name + suffix,
            hdrs = files,
            include_prefix = "blockcrs",
            strip_include_prefix = "/",
            deps = deps,
            **(helper | attributes)
        )
        return [":" + name + suffix]

    private_hdrs = [file for file in srcs if file.endswith((".h", ".cuh"))]
    cuda_srcs = [file for file in srcs if file.endswith(".cu")]
    srcs = [file for file in srcs if file not in private_hdrs + cuda_srcs]

    # A test's own code takes longer to optimise than to run.
    copts = ["-std=c++23"] + select({
        Label(":optimised"): ["-O1" if rule == cc_test else "-O3"],
        "//conditions:default": [],
    }) + copts

    deps = headers(".hdrs", hdrs, deps, defines = kwargs.pop("defines", []))
    private_deps = kwargs.pop("implementation_deps", [])
    if private_hdrs or cuda_srcs:
        runtime = [Label("@cuda//:runtime")] if cuda_srcs else []
        private_deps = headers(".private_hdrs", private_hdrs, deps + runtime) + private_deps
    if cuda_srcs:
        nvcc_objects(
            name = name + ".cu_objects",
            srcs = cuda_srcs,
            copts = copts,
            local_defines = kwargs.get("local_defines", []),
            deps = private_deps,
            **helper
        )
        srcs.append(":%s.cu_objects" % name)
    if rule == cc_library:
        kwargs["implementation_deps"] = private_deps
    else:
        deps += private_deps
    rule(
        name = name,
        srcs = srcs,
        copts = copts,
        deps = deps,
        **({"linkstatic": True} | kwargs)
    )

def blockcrs_library(name, **kwargs):
    _compile(cc_library, name, **kwargs)

def blockcrs_binary(name, **kwargs):
    _compile(cc_binary, name, **kwargs)

def blockcrs_test(name, deps = [], **kwargs):
    """A test with GoogleTest, GoogleMock and, unless its sources define one, their main()."""
    _compile(cc_test, name, deps = deps + [Label("@googletest//:main")], testonly = True, **kwargs)
