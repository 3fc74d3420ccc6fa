"""A stand-in for CANN, on which MindSpore's real Ascend plugin runs with the simulator as its device."""
