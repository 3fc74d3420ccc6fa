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

# Compiles a source above simd/<base>.h. Further arguments are the compiler's flags.
function(ms_ops_compile_for isa base vector_bytes source)
  set(target ms_ops_cpu_${isa})
  add_library(${target} OBJECT ${source})
  target_link_libraries(${target} PRIVATE ms_ops_cpu_options)
  target_compile_options(${target} PRIVATE ${ARGN})
  target_compile_definitions(${target} PRIVATE MS_OPS_ISA=${isa} MS_OPS_ISA_TABLE=${isa}_kernels
    MS_OPS_ISA_HEADER="op_cpu/simd/${base}.h" MS_OPS_VECTOR_BYTES=${vector_bytes})
  target_sources(ms_ops_cpu_kernels PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# An instruction set, and its extension that multiplies bytes, if the compiler has that one's flag.
function(ms_ops_add_instruction_set isa vector_bytes extension extension_flag)
  ms_ops_compile_for(${isa} ${isa} ${vector_bytes} kernel_table.cpp ${ARGN})
  set(name ${isa}_${extension})
  check_cxx_compiler_flag(${extension_flag} MS_OPS_HAS_${name})
  if(MS_OPS_HAS_${name})
    ms_ops_compile_for(${name} ${isa} ${vector_bytes} quant_matmul/byte_dots.cpp ${ARGN} ${extension_flag})
    target_compile_definitions(ms_ops_cpu_${name} PRIVATE MS_OPS_BYTE_DOTS MS_OPS_ISA_KERNEL=${name}_matmul)
    target_compile_definitions(ms_ops_cpu_kernels PRIVATE MS_OPS_HAS_${name})
  endif()
endfunction()

include(CheckCXXCompilerFlag)
ms_ops_compile_for(portable portable 16 kernel_table.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  ms_ops_add_instruction_set(avx2 32 vnni -mavxvnni -mavx2 -mfma -mf16c)
  ms_ops_add_instruction_set(avx512 64 vnni -mavx512vnni -mavx512f -mavx512bw -mavx512dq -mavx512vl)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  ms_ops_add_instruction_set(neon 16 dot -march=armv8.2-a+dotprod)
endif()

file(GLOB entries CONFIGURE_DEPENDS mindspore/*.cpp)
add_library(ms_ops_cpu SHARED ${entries})
target_link_libraries(ms_ops_cpu PRIVATE ms_ops_cpu_kernels)
# nodelete: MindSpore closes the library with each kernel that it drops, while the workers sleep in its code.
target_link_options(ms_ops_cpu PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)

if(MS_OPS_TESTS)  # A folder of tests that link these kernels.
  add_subdirectory("${MS_OPS_TESTS}" tests EXCLUDE_FROM_ALL)
endif()
