# A user's project. check.sh copies it out of the checkout, beside examples/quickstart.cc.
cmake_minimum_required(VERSION 4.4)
project(consumer CXX)

find_package(blockcrs 0.1 REQUIRED)
add_executable(quickstart quickstart.cc)
target_link_libraries(quickstart PRIVATE blockcrs::blockcrs)

include(links.cmake)
find_package(blockcrs REQUIRED COMPONENTS ${COMPONENTS})
if(ceres IN_LIST COMPONENTS AND NOT Ceres_FOUND)
  message(FATAL_ERROR "The package should leave Ceres's variables in this scope")
endif()
include(headers.cmake)
