# The kernels' C++ tests. test_kernels.py builds and runs them in each configuration.
cmake_minimum_required(VERSION 3.19)
project(ms_ops_cpu_tests LANGUAGES CXX)

set(MS_OPS_WERROR ON CACHE BOOL "Treat warnings as errors")
add_subdirectory(../../op_cpu op_cpu EXCLUDE_FROM_ALL)

add_executable(kernel_tests runner.cpp harness.cpp scalar_formats.cpp contract.cpp
  pool_test.cpp settings_test.cpp conversions_test.cpp operators_test.cpp)
target_link_libraries(kernel_tests PRIVATE ms_ops_cpu_kernels)

option(MS_OPS_EMULATE_AVX512 "Build the AVX-512 kernels for AVX2, and test them too (clang only)" OFF)
if(MS_OPS_EMULATE_AVX512)
  set_property(TARGET ms_ops_cpu_avx512 PROPERTY COMPILE_OPTIONS
    -mavx2 -mfma -mf16c -Wno-psabi "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/emulated_avx512.h")
  target_compile_definitions(kernel_tests PRIVATE MS_OPS_EMULATE_AVX512)
endif()
