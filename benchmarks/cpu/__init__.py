"""Times the CPU kernels from a graph, beside a copy of as many bytes and beside their peers."""
