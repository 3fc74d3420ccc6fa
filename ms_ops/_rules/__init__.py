"""Each operator's options, dtype rules and shape rules, shared by the operators and the NumPy reference.

They repeat op_host/*/shapes.h word for word, so that errors come early. While a graph compiles, a dimension
may be -1 and a shape (-2,): a rule that cannot be decided yet passes, and the C++ applies it at run time.
"""
