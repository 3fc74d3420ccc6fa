"""Compiles the simulator's runtime, operators' host code and kernels on first use, cached by content.

This package imports only the standard library and itself: the launcher also runs it as a program,
through _build_command.py, from threads that cannot take the GIL.
"""
