cmake_minimum_required(VERSION 3.25)
project(keyfold VERSION 0.1.0 DESCRIPTION "Batch sort and aggregate engine for GPUs and CPUs" LANGUAGES CXX)

option(KEYFOLD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KEYFOLD_WERROR "Treat warnings as errors" OFF)
set(KEYFOLD_SANITIZE "" CACHE STRING "Sanitizers for the whole build, as in address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(host)
