"""The self-test: runs every operator's cases, and compares them with the reference."""
