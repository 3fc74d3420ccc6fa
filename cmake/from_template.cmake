# CANN before 8.5 has no CMake package. It has a project template, which must be the top of its own build:
# copy it, lay our sources over it, and forward the targets `all`, `binary`, `package` and `install` to it.

set(templates "${ASCEND_CANN_PACKAGE_PATH}/tools/op_project_templates/ascendc")
if(NOT EXISTS "${templates}/customize/CMakeLists.txt")
  message(FATAL_ERROR "${ASCEND_CANN_PACKAGE_PATH} has neither the CMake package ASC nor ${templates}/customize: "
                      "install CANN's full toolkit")
endif()
if("ascend950" IN_LIST ASCEND_COMPUTE_UNIT)
  message(FATAL_ERROR "ascend950 needs CANN 9.0 or later, and ${ASCEND_CANN_PACKAGE_PATH} is older than 8.5")
endif()

set(project_dir "${CMAKE_BINARY_DIR}/template")
set(build_dir "${project_dir}/build_out")
file(REMOVE_RECURSE "${project_dir}")

# Follows links, which point elsewhere in the toolkit, and makes the copy writable and its scripts runnable.
function(copy_from_toolkit from to)
  file(MAKE_DIRECTORY "${to}")
  execute_process(COMMAND cp -rLf "${from}/." "${to}" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND chmod -R u+rwx "${to}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

copy_from_toolkit("${templates}/customize" "${project_dir}")
if(EXISTS "${templates}/common/util")
  copy_from_toolkit("${templates}/common/util" "${project_dir}/cmake/util")
endif()

function(prepend file text)
  file(READ "${file}" rest)
  file(WRITE "${file}" "${text}\n${rest}")
endfunction()

file(COPY op_host op_kernel DESTINATION "${project_dir}" NO_SOURCE_PERMISSIONS PATTERN CMakeLists.txt EXCLUDE)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS op_host/* op_kernel/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

# The template's code generation takes no compiler options.
file(GLOB host_sources "${project_dir}/op_host/*.cpp")
foreach(source IN LISTS host_sources)
  foreach(definition IN LISTS MS_OPS_HOST_DEFINITIONS)
    prepend("${source}" "#define ${definition}\n#line 1")
  endforeach()
endforeach()
prepend("${project_dir}/op_kernel/CMakeLists.txt" "add_ops_compile_options(ALL OPTIONS ${MS_OPS_KERNEL_OPTIONS})")

execute_process(
  COMMAND ${CMAKE_COMMAND} -S "${project_dir}" -B "${build_dir}" -G "${CMAKE_GENERATOR}"
          -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
          "-DCMAKE_INSTALL_PREFIX=${CMAKE_BINARY_DIR}" -Dvendor_name=${vendor_name}
          "-DASCEND_CANN_PACKAGE_PATH=${ASCEND_CANN_PACKAGE_PATH}" "-DASCEND_COMPUTE_UNIT=${ASCEND_COMPUTE_UNIT}"
          "-DASCEND_PYTHON_EXECUTABLE=${ASCEND_PYTHON_EXECUTABLE}"
          -DENABLE_SOURCE_PACKAGE=True -DENABLE_BINARY_PACKAGE=True
  COMMAND_ERROR_IS_FATAL ANY)

add_custom_target(host ALL COMMAND $(MAKE) -C "${build_dir}")
add_custom_target(binary COMMAND $(MAKE) -C "${build_dir}" binary)
add_custom_target(package COMMAND $(MAKE) -C "${build_dir}" package)
install(SCRIPT "${build_dir}/cmake_install.cmake")
