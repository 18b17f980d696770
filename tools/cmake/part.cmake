# Defines the target of a part from patterns of file names, which are those of the BUILD files.

# The sources and headers that match the patterns.
function(_blockcrs_glob result)
  set(files "")
  if(ARGN)
    file(GLOB files CONFIGURE_DEPENDS LIST_DIRECTORIES FALSE RELATIVE "${PROJECT_SOURCE_DIR}" ${ARGN})
    list(FILTER files INCLUDE REGEX "\\.(cc|cu|cuh|h)$")
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Headers are included as "blockcrs/...", whatever the checkout is called. A link to the checkout
# itself would be a loop when the build directory is inside it.
function(_blockcrs_link_headers directory)
  list(FILTER ARGN INCLUDE REGEX "h$")
  foreach(header IN LISTS ARGN)
    set(link "${PROJECT_BINARY_DIR}/${directory}/blockcrs/${header}")
    cmake_path(GET link PARENT_PATH parent)
    file(MAKE_DIRECTORY "${parent}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${header}" "${link}" SYMBOLIC)
  endforeach()
endfunction()

# _blockcrs_add_part(name PUBLIC pattern... [PRIVATE pattern...] [EXCLUDE pattern...] NEEDS target...)
# defines blockcrs::<name>. Its users see only the headers that PUBLIC matches.
function(_blockcrs_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE;EXCLUDE;NEEDS")
  _blockcrs_glob(public ${arg_PUBLIC})
  _blockcrs_glob(private ${arg_PRIVATE})
  _blockcrs_glob(excluded ${arg_EXCLUDE})
  _blockcrs_link_headers(private ${private} ${excluded})
  list(REMOVE_ITEM public ${excluded})
  _blockcrs_link_headers(include ${public})

  _blockcrs_archive_name(${name} target)
  add_library(${target} STATIC ${public} ${private})
  add_library(blockcrs::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    CUDA_ARCHITECTURES "${blockcrs_architectures}"
    CUDA_RUNTIME_LIBRARY None
    CUDA_SEPARABLE_COMPILATION OFF
    CUDA_STANDARD 20
    CUDA_VISIBILITY_PRESET hidden
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_STANDARD 23
    CXX_VISIBILITY_PRESET hidden
    EXPORT_NAME ${name}
    LINKER_LANGUAGE CXX
    # The package looks for these names, in every configuration.
    DEBUG_POSTFIX ""
    POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD OFF
    VISIBILITY_INLINES_HIDDEN ON)
  set(nvcc_options
    --extended-lambda --expt-relaxed-constexpr -lineinfo -Xcompiler=-fvisibility-inlines-hidden)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
  # nvcc reads the public headers too, and knows C++23 only from 13.3 on.
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
    PRIVATE "${PROJECT_BINARY_DIR}/private")
  target_link_libraries(${target} PUBLIC ${arg_NEEDS})

  if(BLOCKCRS_INSTALL)
    install(TARGETS ${target} EXPORT blockcrs ARCHIVE DESTINATION lib)
    list(FILTER public INCLUDE REGEX "h$")
    foreach(header IN LISTS public)
      cmake_path(GET header PARENT_PATH parent)
      install(FILES ${header} DESTINATION include/blockcrs/${parent})
    endforeach()
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    # An enclosing project compiles only the parts that it links.
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
endfunction()

# The same without NEEDS, for a part that is left out if its library is missing or too old.
function(_blockcrs_add_optional_part name)
  _blockcrs_find_libraries(${name})
  _blockcrs_needs(${name} needs missing)
  if(missing)
    message(STATUS "blockcrs::${name} is left out: it needs ${missing}.")
  else()
    _blockcrs_add_part(${name} ${ARGN} NEEDS ${needs})
  endif()
endfunction()
