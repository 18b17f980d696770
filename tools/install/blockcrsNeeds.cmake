# What each part is called and what it links, for the installed package and for the CMake build.

function(_blockcrs_archive_name part result)
  string(REPLACE blockcrs_blockcrs blockcrs name blockcrs_${part})
  set(${result} ${name} PARENT_SCOPE)
endfunction()

# Looks for the libraries of a part, unless the project has them: some packages fail when they are
# loaded twice. It is a macro so that the caller gets their variables with their targets.
macro(_blockcrs_find_libraries part)
  if("${part}" STREQUAL "eigen" AND NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE)
  elseif("${part}" STREQUAL "ceres" AND NOT TARGET Ceres::ceres)
    find_package(Ceres QUIET)
  elseif("${part}" STREQUAL "mpi" AND NOT TARGET MPI::MPI_CXX)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
endmacro()

# Sets `result` to the MAJOR.MINOR of Ceres::ceres, built here or found, or to nothing if unknown.
function(_blockcrs_ceres_version result)
  set(version "")
  if(TARGET Ceres::ceres)
    get_target_property(version Ceres::ceres VERSION)
  endif()
  string(REGEX MATCH "[0-9]+\\.[0-9]+" version "${version} ${Ceres_VERSION}")
  set(${result} "${version}" PARENT_SCOPE)
endfunction()

# Sets `targets_result` to what a part links, and `missing_result` to a description of what it lacks,
# or to nothing.
function(_blockcrs_needs part targets_result missing_result)
  set(needs_blockcrs CUDA::cudart_static Threads::Threads)
  set(needs_ceres Ceres::ceres)
  set(needs_eigen Eigen3::Eigen)
  set(needs_handles CUDA::cublas CUDA::cusparse)
  set(needs_mpi MPI::MPI_CXX)
  set(needs_product CUDA::cusparse)

  set(targets ${needs_${part}})
  set(missing "")
  foreach(target IN LISTS targets)
    if(NOT TARGET ${target})
      set(missing "${target}, which was not found")
    endif()
  endforeach()
  if(part STREQUAL "ceres")
    _blockcrs_ceres_version(version)
    if(version AND version VERSION_LESS 2.1)
      set(missing "Ceres 2.1 or newer, and found ${version}")
    endif()
  endif()
  if(NOT part STREQUAL "blockcrs")
    list(PREPEND targets blockcrs::blockcrs)
  endif()
  set(${targets_result} ${targets} PARENT_SCOPE)
  set(${missing_result} "${missing}" PARENT_SCOPE)
endfunction()
