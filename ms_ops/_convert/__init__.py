"""Turns a float network into a quantized one, reports what that cost, and saves and loads the result."""
