"""The self-test: calls of every operator and variant, and their comparison with the reference."""
