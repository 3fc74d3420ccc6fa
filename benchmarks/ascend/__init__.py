"""Benchmarks on the modelled Ascend chips. They need no NPU."""
