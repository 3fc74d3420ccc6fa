# CANN finds each operator's entry by its op type: MsOpsHcPost is in ms_ops_hc_post.cpp.
npu_op_kernel_sources(ms_ops_kernels KERNEL_DIR ./)
npu_op_kernel_options(ms_ops_kernels ALL OPTIONS ${MS_OPS_KERNEL_OPTIONS})
npu_op_kernel_library(ms_ops_kernels SRC_BASE ${CMAKE_CURRENT_SOURCE_DIR} TILING_LIBRARY cust_optiling)
npu_op_package_add(${vendor_name} LIBRARY ms_ops_kernels)
