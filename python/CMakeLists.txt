# The extension module, for scikit-build-core. See pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

_blockcrs_glob(sources binding/*)
_blockcrs_link_headers(python/include ${sources})
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/")
nanobind_add_module(_core STABLE_ABI NB_DOMAIN blockcrs ${sources})
target_compile_features(_core PRIVATE cxx_std_23)
target_include_directories(_core PRIVATE "${PROJECT_BINARY_DIR}/python/include")
target_link_libraries(_core PRIVATE blockcrs::blockcrs)
# PyTorch and CuPy each bring a CUDA runtime of their own.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _core LIBRARY DESTINATION blockcrs)
