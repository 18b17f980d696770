"""A repository for a library that is installed on the machine."""

load(":ask_cmake.bzl", "ask_cmake")
load(":build_file.bzl", "left_out", "link_attributes", "write_build_file")

_COMPILER_INCLUDE_DIRECTORIES = ["/usr/local/include", "/usr/include"]
_LIBRARY_DIRECTORIES = ["lib", "lib64", "lib/{multiarch}"]

def _user_prefixes(ctx):
    return [prefix for prefix in ctx.os.environ.get("BLOCKCRS_PREFIX_PATH", "").split(":") if prefix]

def _under_prefixes(ctx, directories):
    multiarch = ctx.os.arch.replace("amd64", "x86_64") + "-linux-gnu"
    return [
        prefix + "/" + directory.format(multiarch = multiarch)
        for prefix in _user_prefixes(ctx) + ["/usr/local", "/usr"]
        for directory in directories
    ]

def _find(ctx, directories, names):
    paths = [ctx.path(directory + "/" + name) for directory in directories for name in names]
    return ([path for path in paths if path.exists] + [None])[0]

def _find_library(ctx, name, extensions):
    return _find(ctx, _under_prefixes(ctx, _LIBRARY_DIRECTORIES), ["lib" + name + e for e in extensions])

def _advice(ctx):
    return ("Install it (on Debian or Ubuntu: apt-get install %s), or add its prefix to " +
            "BLOCKCRS_PREFIX_PATH.") % ctx.attr.debian

def find_library(ctx, name, extensions):
    """The path of lib`name` with the first of `extensions` that is installed."""
    return _find_library(ctx, name, extensions) or fail("lib%s was not found. %s" % (name, _advice(ctx)))

def _link_headers(ctx, directories):
    """Links the headers under include/, and returns those required that it did not find."""
    missing = []
    ctx.delete("include")
    for header in ctx.attr.headers + ctx.attr.optional_headers:
        path = _find(ctx, directories, [header])
        if not path and header in ctx.attr.headers:
            missing.append(header)

        # What the compiler finds by itself need not be copied into every sandbox.
        if path and str(path).removesuffix("/" + header) not in _COMPILER_INCLUDE_DIRECTORIES:
            ctx.symlink(path, "include/" + header)
    return missing

def _attributes(ctx, linking, defines = []):
    return linking | {
        "defines": defines + ctx.attr.defines,
        "deps": ctx.attr.deps,
        "includes": ["include"] if ctx.path("include").exists else [],
        "linkopts": linking["linkopts"] + ["-pthread"],
    }

def _probe(ctx, attributes):
    """Returns why the probe does not build with these attributes, or None."""
    if not ctx.attr.probe:
        return None
    ctx.file("probe.cc", ctx.attr.probe)
    command = [ctx.os.environ.get("CC", "cc"), "-std=c++23 -isystem include probe.cc -o probe"]
    command += ["'-D%s'" % define for define in attributes["defines"]]
    command += attributes["srcs"] + [option.replace("$$", "$") for option in attributes["linkopts"]]

    # A shared library may come with a newer C++ library than the compiler's.
    result = ctx.execute(["sh", "-c", " ".join(command + ["-Wl,--allow-shlib-undefined -lstdc++ -lm"])])
    ctx.delete("probe")
    if result.return_code:
        return "A program does not build with the installed one:\n%s\n" % "\n".join(result.stderr.splitlines()[:4])
    return None

def _from_prefixes(ctx):
    """Returns the library's attributes, and why they will not do or None."""
    missing = _link_headers(ctx, _under_prefixes(ctx, ctx.attr.include_directories))
    libraries = {name: _find_library(ctx, name, [".a", ".so"]) for name in ctx.attr.static}
    libraries |= {name: _find_library(ctx, name, [".so", ".a"]) for name in ctx.attr.shared}
    missing += ["lib" + name for name, path in libraries.items() if not path]
    if missing:
        return None, "%s was not found. " % missing[0]
    attributes = _attributes(ctx, link_attributes(ctx, libraries.values()))
    return attributes, _probe(ctx, attributes)

def _from_cmake(ctx):
    """Returns attributes that will do, or None."""
    answer = ask_cmake(ctx, ctx.attr.cmake_part, _user_prefixes(ctx))
    if not answer or _link_headers(ctx, answer.include_directories + _COMPILER_INCLUDE_DIRECTORIES):
        return None
    attributes = _attributes(ctx, {"linkopts": answer.linkopts, "srcs": []}, answer.defines)
    return None if _probe(ctx, attributes) else attributes

def _system_library_impl(ctx):
    name = ctx.attr.target
    attributes, problem = _from_prefixes(ctx)
    if problem:
        attributes = _from_cmake(ctx) if ctx.attr.cmake_part else None
    if not attributes:
        problem += _advice(ctx)
        if ctx.attr.cmake_part and not ctx.which("cmake"):
            problem += " With cmake on PATH, more kinds of installation are understood."
        attributes = left_out(name, problem) if ctx.attr.optional else fail(problem)
    targets = {name: attributes}
    if ctx.attr.main:
        main = find_library(ctx, ctx.attr.main, [".a", ".so"])
        targets["main"] = link_attributes(ctx, [main]) | {"deps": [":" + name]}
    write_build_file(ctx, targets)

system_library = repository_rule(
    implementation = _system_library_impl,
    attrs = {
        "cmake_part": attr.string(doc = "The part that needs it, for asking CMake if the search fails."),
        "debian": attr.string(doc = "The packages that provide it. bazelw installs them."),
        "defines": attr.string_list(),
        "deps": attr.string_list(),
        "headers": attr.string_list(doc = "Files and directories, as #include names them."),
        "include_directories": attr.string_list(default = ["include"], doc = "Under a prefix."),
        "main": attr.string(doc = "A library that defines main(), for the target :main."),
        "optional": attr.bool(doc = "Without it, the targets that need it are skipped."),
        "optional_headers": attr.string_list(doc = "Headers that only some versions have or use."),
        "probe": attr.string(doc = "A program that builds only with a version that will do."),
        "shared": attr.string_list(doc = "Libraries, linked dynamically where there is a choice."),
        "static": attr.string_list(doc = "Libraries, linked statically where there is a choice."),
        "target": attr.string(mandatory = True),
    },
    environ = ["BLOCKCRS_PREFIX_PATH", "CC", "CUDA_HOME"],
    local = True,
)
