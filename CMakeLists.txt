# Builds op_host/ and op_kernel/ into a CANN vendor package. op_cpu/ is a project of its own.
#
#   cmake --preset ascend910b
#   cmake --build build_out --target binary     the kernels
#   cmake --build build_out --target package    an installer, build_out/custom_opp_*.run
cmake_minimum_required(VERSION 3.19)
project(ms_ops C CXX)

set(vendor_name ms_ops CACHE STRING "The package's folder under vendors/")
set(ASCEND_COMPUTE_UNIT ascend910b CACHE STRING "The chips to build for")
set(ASCEND_CANN_PACKAGE_PATH "$ENV{ASCEND_HOME_PATH}" CACHE PATH "The CANN toolkit")
set(ASCEND_PYTHON_EXECUTABLE python3 CACHE STRING "The Python that runs CANN's scripts")

if(NOT IS_DIRECTORY "${ASCEND_CANN_PACKAGE_PATH}")
  message(FATAL_ERROR "No CANN toolkit was found: source its set_env.sh, which sets ASCEND_HOME_PATH")
endif()
if(NOT CMAKE_GENERATOR STREQUAL "Unix Makefiles")
  message(FATAL_ERROR "CANN's kernel build calls make: configure with -G \"Unix Makefiles\"")
endif()

# A CANN older than 9.0 does not know this chip.
if(NOT "ascend950" IN_LIST ASCEND_COMPUTE_UNIT)
  set(MS_OPS_HOST_DEFINITIONS MS_OPS_WITHOUT_ASCEND950)
endif()
# The kernels hold every barrier that they need, as the simulator checks. More would only slow them.
set(MS_OPS_KERNEL_OPTIONS --cce-auto-sync=off)

set(ENV{ASCEND_HOME_PATH} "${ASCEND_CANN_PACKAGE_PATH}")
find_package(ASC QUIET CONFIG NO_DEFAULT_PATH
  PATHS "${ASCEND_CANN_PACKAGE_PATH}/lib64/cmake" "${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake")

if(COMMAND npu_op_package)
  npu_op_package(${vendor_name} TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
  add_subdirectory(op_host)
  add_subdirectory(op_kernel)
else()
  include(cmake/from_template.cmake)
endif()
