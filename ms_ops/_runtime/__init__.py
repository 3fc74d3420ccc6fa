"""The binding to MindSpore's `ops.Custom`, on the CPU and on Ascend."""
