# find_package(blockcrs [COMPONENTS eigen handles product ceres mpi])
#
# Defines blockcrs::blockcrs, and blockcrs::<component> for each component that is asked for. Every
# path is relative to this file, so the prefix can be moved.

include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit)
find_dependency(Threads)

# The archives call into the CUDA runtime that they were compiled against.
if(CUDAToolkit_VERSION VERSION_LESS "@CUDA_VERSION@"
   OR NOT "@CUDA_VERSION@" MATCHES "^${CUDAToolkit_VERSION_MAJOR}\\.")
  set(blockcrs_FOUND FALSE)
  string(CONCAT blockcrs_NOT_FOUND_MESSAGE
    "blockcrs was built with CUDA @CUDA_VERSION@ and cannot be linked with CUDA "
    "${CUDAToolkit_VERSION}. Set CUDAToolkit_ROOT, or install blockcrs again with this toolkit.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/blockcrsNeeds.cmake")

# Defines blockcrs::<part>, or sets `problem_result` to why it cannot.
function(_blockcrs_import part problem_result)
  set(${problem_result} "" PARENT_SCOPE)
  if(TARGET blockcrs::${part})
    return()
  endif()
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  _blockcrs_archive_name(${part} name)
  set(archive "${prefix}/lib/lib${name}.a")
  if(NOT EXISTS "${archive}")
    set(${problem_result} "${prefix} has no component ${part}." PARENT_SCOPE)
    return()
  endif()

  _blockcrs_needs(${part} needs missing)
  if(part STREQUAL "ceres" AND NOT missing)
    # Ceres's structs differ between versions. The archive's symbols name the one it was built on.
    file(STRINGS "${archive}" symbol REGEX "for_ceres_[0-9]" LIMIT_COUNT 1)
    string(REGEX REPLACE ".*for_ceres_([0-9]+)_([0-9]+)_.*" "\\1.\\2" built_on "${symbol}")
    _blockcrs_ceres_version(found)
    if(found AND NOT built_on VERSION_EQUAL found)
      set(missing "Ceres ${built_on}: it was built on that, not on ${found}")
    endif()
  endif()
  if(missing)
    set(${problem_result} "The component ${part} needs ${missing}." PARENT_SCOPE)
    return()
  endif()

  add_library(blockcrs::${part} STATIC IMPORTED)
  set_target_properties(blockcrs::${part} PROPERTIES
    IMPORTED_LOCATION "${archive}"
    IMPORTED_LINK_INTERFACE_LANGUAGES CXX
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
    INTERFACE_LINK_LIBRARIES "${needs}")
endfunction()

foreach(_blockcrs_part blockcrs ${blockcrs_FIND_COMPONENTS})
  _blockcrs_find_libraries(${_blockcrs_part})
  _blockcrs_import(${_blockcrs_part} _blockcrs_problem)
  if(NOT _blockcrs_problem)
    set(blockcrs_${_blockcrs_part}_FOUND TRUE)
  elseif(blockcrs_FIND_REQUIRED_${_blockcrs_part} OR _blockcrs_part STREQUAL "blockcrs")
    set(blockcrs_FOUND FALSE)
    set(blockcrs_NOT_FOUND_MESSAGE "${_blockcrs_problem}")
  endif()
endforeach()
unset(_blockcrs_problem)
