# The kernels' C++ tests, which op_cpu/CMakeLists.txt adds to its build. test_kernels.py runs them.
add_executable(kernel_tests runner.cpp harness.cpp scalar_formats.cpp contract.cpp
  pool_test.cpp settings_test.cpp conversions_test.cpp operators_test.cpp quant_matmul_test.cpp
  block_test.cpp)
target_link_libraries(kernel_tests PRIVATE ms_ops_cpu_kernels)
target_compile_options(kernel_tests PRIVATE -Werror)

option(MS_OPS_EMULATE_AVX512 "Build the AVX-512 and VNNI kernels for AVX2, and test them too (clang only)" OFF)
if(MS_OPS_EMULATE_AVX512)
  set_property(TARGET ms_ops_cpu_avx512 ms_ops_cpu_avx512_vnni ms_ops_cpu_avx2_vnni PROPERTY COMPILE_OPTIONS
    -mavx2 -mfma -mf16c -Wno-psabi "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/emulated_vnni.h")
  target_compile_definitions(kernel_tests PRIVATE MS_OPS_EMULATE_AVX512)
endif()
