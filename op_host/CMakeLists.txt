file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The aclnn functions are generated while configuring, so a changed OpDef must configure again.
file(GLOB_RECURSE headers *.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} ${headers})

add_compile_definitions(${MS_OPS_HOST_DEFINITIONS})
list(TRANSFORM MS_OPS_HOST_DEFINITIONS PREPEND -D OUTPUT_VARIABLE definitions)
npu_op_code_gen(SRC ${sources} PACKAGE ${vendor_name} OUT_DIR ${ASCEND_AUTOGEN_PATH} COMPILE_OPTIONS ${definitions})

file(GLOB aclnn_sources ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
npu_op_library(cust_opapi ACLNN ${aclnn_sources})
npu_op_library(cust_optiling TILING ${sources})
npu_op_library(cust_op_proto GRAPH ${sources} ${ASCEND_AUTOGEN_PATH}/op_proto.cc)
npu_op_package_add(${vendor_name} LIBRARY cust_opapi cust_optiling cust_op_proto)
