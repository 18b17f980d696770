"""Asks CMake how to use a library. Only its package knows what it was built with."""

def ask_cmake(ctx, part, prefixes):
    """Configures ask_cmake/CMakeLists.txt, and reads CMake's file API.

    Args:
      ctx: the repository's context.
      part: the part of blockcrs whose libraries are wanted.
      prefixes: where to look first.

    Returns:
      A struct of `defines`, `include_directories` and `linkopts`, or None if there is no CMake or
      it finds nothing usable.
    """
    cmake = ctx.which("cmake")
    if not cmake:
        return None
    ctx.file("ask/.cmake/api/v1/query/codemodel-v2")
    project = ctx.path(Label(":ask_cmake/CMakeLists.txt")).dirname
    options = ["-DPART=" + part, "-DCMAKE_PREFIX_PATH=" + ";".join(prefixes), "-DCMAKE_BUILD_TYPE=Release"]
    home = ctx.os.environ.get("CUDA_HOME")
    result = ctx.execute(
        [cmake, "-S", project, "-B", "ask"] + options,
        environment = {"CUDAToolkit_ROOT": home} if home else {},
    )
    files = [] if result.return_code else ctx.path("ask/.cmake/api/v1/reply").readdir()
    targets = [json.decode(ctx.read(f, watch = "no")) for f in files if f.basename.startswith("target-ask-")]
    ctx.delete("ask")
    if not targets:
        return None
    group = targets[0]["compileGroups"][0]
    fragments = targets[0]["link"].get("commandFragments", [])
    return struct(
        defines = [entry["define"] for entry in group.get("defines", [])],
        include_directories = [entry["path"] for entry in group.get("includes", [])],
        linkopts = [entry["fragment"].replace("$", "$$") for entry in fragments if entry["role"] != "flags"],
    )
