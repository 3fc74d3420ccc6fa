"""Dtypes, formats, options, chips and shapes. Nothing here imports MindSpore."""
