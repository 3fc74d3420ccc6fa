# libms_ops_cpu.so: the CPU kernels and their MindSpore entries. Builds alone or as a subdirectory.
cmake_minimum_required(VERSION 3.19)
project(ms_ops_cpu LANGUAGES CXX)

find_package(Threads REQUIRED)
get_filename_component(ms_ops_root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_library(ms_ops_cpu_options INTERFACE)
target_include_directories(ms_ops_cpu_options INTERFACE "${ms_ops_root}")
target_compile_features(ms_ops_cpu_options INTERFACE cxx_std_17)
# MindSpore passes strings and vectors in the old ABI.
target_compile_definitions(ms_ops_cpu_options INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
# -O2 in every build type: the kernels are unrolled by hand, and count on inlining (see kernel_table.cpp).
# Only the source says where a multiply and an add are fused, whatever CXXFLAGS may hold.
target_compile_options(ms_ops_cpu_options INTERFACE
  -O2 -fno-fast-math -ffp-contract=off -Wall -Wextra $<$<BOOL:$ENV{MS_OPS_WERROR}>:-Werror>)
target_link_libraries(ms_ops_cpu_options INTERFACE Threads::Threads)

add_library(ms_ops_cpu_kernels STATIC runtime/settings.cpp runtime/thread_pool.cpp)
target_link_libraries(ms_ops_cpu_kernels PUBLIC ms_ops_cpu_options)

# Further arguments are the compiler's flags for it.
function(ms_ops_add_instruction_set isa vector_bytes)
  set(target ms_ops_cpu_${isa})
  add_library(${target} OBJECT kernel_table.cpp)
  target_link_libraries(${target} PRIVATE ms_ops_cpu_options)
  target_compile_options(${target} PRIVATE ${ARGN})
  target_compile_definitions(${target} PRIVATE MS_OPS_ISA=${isa} MS_OPS_ISA_TABLE=${isa}_kernels
    MS_OPS_ISA_HEADER="op_cpu/simd/${isa}.h" MS_OPS_VECTOR_BYTES=${vector_bytes})
  target_sources(ms_ops_cpu_kernels PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

ms_ops_add_instruction_set(portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  ms_ops_add_instruction_set(avx2 32 -mavx2 -mfma -mf16c)
  ms_ops_add_instruction_set(avx512 64 -mavx512f -mavx512bw -mavx512dq -mavx512vl)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  ms_ops_add_instruction_set(neon 16)
endif()

file(GLOB entries CONFIGURE_DEPENDS mindspore/*.cpp)
add_library(ms_ops_cpu SHARED ${entries})
target_link_libraries(ms_ops_cpu PRIVATE ms_ops_cpu_kernels)
# nodelete: MindSpore closes the library with each kernel that it drops, while the workers sleep in its code.
target_link_options(ms_ops_cpu PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)

if(MS_OPS_TESTS)  # A folder of tests that link these kernels.
  add_subdirectory("${MS_OPS_TESTS}" tests EXCLUDE_FROM_ALL)
endif()
