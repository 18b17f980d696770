"""The cc_* rules with this project's conventions.

Headers are included as "blockcrs/<package>/<file>.h", .cu files in `srcs` go through nvcc, and
everything is linked statically. Other attributes are those of the cc_* rule.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":nvcc.bzl", "nvcc_objects")

def _options(for_tests):
    # A test's own code takes longer to optimise than to run.
    return ["-std=c++23"] + select({
        Label(":optimised"): ["-Og" if for_tests else "-O3"],
        "//conditions:default": [],
    })

def _compile(rule, name, srcs = [], hdrs = [], deps = [], copts = [], cc_copts = [], **kwargs):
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
    copts = _options(rule == cc_test) + copts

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
        copts = copts + cc_copts,
        deps = deps,
        **({"linkstatic": True} | kwargs)
    )

def blockcrs_library(name, **kwargs):
    _compile(cc_library, name, **kwargs)

def blockcrs_binary(name, **kwargs):
    _compile(cc_binary, name, **kwargs)

def blockcrs_test(name, deps = [], **kwargs):
    """A test with GoogleTest, GoogleMock and, unless its sources define one, their main()."""
    _compile(
        cc_test,
        name,
        cc_copts = ["-include", "googletest.h"],
        deps = deps + [Label("//tests/support:precompiled"), Label("@googletest//:main")],
        testonly = True,
        **kwargs
    )

def precompiled_header(name, src, deps):
    """A library whose include directory has `src` as a .h file, and that as a test would compile it.

    Args:
      name: the library, and the directory.
      src: a .cc file of #include lines, since cc_library compiles no header.
      deps: the libraries of those headers.
    """
    header = "%s/%s.h" % (name, src.removesuffix(".cc"))
    cc_library(name = name + ".cc", srcs = [src], copts = _options(True) + ["-xc++-header"], deps = deps, tags = ["manual"])
    native.filegroup(name = name + ".o", srcs = [name + ".cc"], output_group = "compilation_outputs")
    native.genrule(
        name = name + ".files",
        srcs = [src, name + ".o"],
        outs = [header, header + ".gch"],
        cmd = "cp $(location %s) $(location %s) && cp $(location %s.o) $(location %s.gch)" % (src, header, name, header),
    )
    cc_library(name = name, textual_hdrs = [name + ".files"], includes = [name], deps = deps)
