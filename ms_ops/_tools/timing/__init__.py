"""The Python side of the timing model in sim/timing/: profiles, and the cases that the benchmarks run."""
