// The one table of chips. C++ defines the macros and includes this file; Python parses it, so keep one
// entry to a line. Sources: CANN's platform_config/*.ini and API reference, and the vendor's published rates.
// clang-format off

// The name is what users and OpDefs write. `soc` is the version that the bare name stands for.
// `ub` is what buffers may take, and `ub_usable` stays clear of the 8 KiB scratch area. 950's compiler spills
// registers there, so no buffer may take it. `ub_reported` is what GetCoreMemSize returns.
//         name            soc                 __NPU_ARCH__, __CCE_AICORE__, macro, ub, ub_usable, ub_reported
#ifdef SIM_FAMILY
SIM_FAMILY("ascend310p",   "Ascend310P3",      2002, 200, "__DAV_M200__", 262144, 253952, 262144)
SIM_FAMILY("ascend910b",   "Ascend910B2",      2201, 220, "__DAV_C220__", 196608, 188416, 196352)
SIM_FAMILY("ascend910_93", "Ascend910_9382",   2201, 220, "__DAV_C220__", 196608, 188416, 196352)
SIM_FAMILY("ascend950",    "Ascend950PR_9589", 3510, 310, "__DAV_C310__", 253952, 253952, 253952)
#undef SIM_FAMILY
#endif

// The cube unit's memories, in KiB.
//       __NPU_ARCH__, L1, L0A, L0B, L0C, bias table
#ifdef SIM_CUBE
SIM_CUBE(2002, 1024, 64, 64, 256, 0)
SIM_CUBE(2201,  512, 64, 64, 128, 1)
SIM_CUBE(3510,  512, 64, 64, 256, 4)
#undef SIM_CUBE
#endif

// `cores` counts those that do vector work. `memory` is the nominal bandwidth in GB/s.
//      soc                 family          cores, MHz, L2 MiB, memory
#ifdef SIM_SOC
SIM_SOC("Ascend310P3",      "ascend310p",    8, 1060,  16,  200)
SIM_SOC("Ascend910B1",      "ascend910b",   48, 1850, 192, 1800)
SIM_SOC("Ascend910B2",      "ascend910b",   48, 1800, 192, 1800)
SIM_SOC("Ascend910B3",      "ascend910b",   40, 1800, 192, 1800)
SIM_SOC("Ascend910B4",      "ascend910b",   40, 1500,  96,  800)
SIM_SOC("Ascend910_9362",   "ascend910_93", 40, 1500, 168, 1800)
SIM_SOC("Ascend910_9372",   "ascend910_93", 40, 1800, 192, 1800)
SIM_SOC("Ascend910_9382",   "ascend910_93", 48, 1800, 192, 1800)
SIM_SOC("Ascend910_9392",   "ascend910_93", 48, 1850, 192, 1800)
SIM_SOC("Ascend950PR_9579", "ascend950",    56, 1650, 128, 1600)
SIM_SOC("Ascend950PR_9589", "ascend950",    64, 1650, 128, 1600)
#undef SIM_SOC
#endif
