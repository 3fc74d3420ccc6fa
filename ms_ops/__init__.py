"""Quantization and hyper-connection operators for MindSpore, on Ascend and CPU."""
