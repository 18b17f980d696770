# Enables the CUDA language, and sets `blockcrs_architectures`. What the user or an enclosing project
# has chosen stands.

# As in tools/bazel/BUILD.
set(default_architectures 75-real 80-real 90)

if(NOT CMAKE_CUDA_COMPILER_LOADED)
  # Unlike enable_language, find_package reads CUDAToolkit_ROOT and looks in /usr/local/cuda.
  if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
    if(NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT} AND EXISTS "$ENV{CUDA_HOME}/bin/nvcc")
      set(CUDAToolkit_ROOT "$ENV{CUDA_HOME}")
    endif()
    find_package(CUDAToolkit REQUIRED)
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "The CUDA compiler" FORCE)
  endif()
  if(NOT CMAKE_CUDA_HOST_COMPILER AND "$ENV{CUDAHOSTCXX}" STREQUAL "")
    set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
    set(CMAKE_CUDA_ARCHITECTURES "${default_architectures}" CACHE STRING "CUDA architectures")
  endif()
  enable_language(CUDA)
endif()

if(NOT CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.4)
  message(FATAL_ERROR "blockcrs needs nvcc 12.4 or newer, and ${CMAKE_CUDA_COMPILER} is "
    "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}. Set CMAKE_CUDA_COMPILER.")
endif()

set(blockcrs_architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(blockcrs_architectures STREQUAL "")
  set(blockcrs_architectures ${default_architectures})
endif()
