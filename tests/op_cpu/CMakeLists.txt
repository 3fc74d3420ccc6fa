# The kernels' C++ tests. test_kernels.py builds and runs them in each configuration.
cmake_minimum_required(VERSION 3.19)
project(ms_ops_cpu_tests LANGUAGES CXX)

set(MS_OPS_WERROR ON CACHE BOOL "Treat warnings as errors")
add_subdirectory(../../op_cpu op_cpu EXCLUDE_FROM_ALL)

add_executable(kernel_tests harness.cpp scalar_formats.cpp contract.cpp
  runtime_test.cpp conversions_test.cpp operators_test.cpp)
target_link_libraries(kernel_tests PRIVATE ms_ops_cpu_kernels)
