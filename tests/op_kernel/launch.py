"""Launches an operator's kernel from the arguments of its public function."""

import inspect

import ms_ops
from ms_ops._ops.cases import Case
from ms_ops._tools.timing.calls import Call
from ms_ops._tools.verify.compare import MISMATCH, compare
from ms_ops.sim import _operators


def launch(op, chip, *inputs, checks=True, **options):
    """Returns the outputs and the launch, having compared the outputs with the reference."""
    bound = inspect.signature(getattr(ms_ops, op)).bind(*inputs, **options)
    bound.apply_defaults()
    op_type, tensors, attributes = Call(op, dict(bound.arguments)).lowered()
    outputs, launched = _operators.run(op_type, chip, tensors, attributes)
    if op.startswith("rms_norm") and bound.arguments["residual"] is None:
        outputs = (*outputs[:-1], inputs[0])
    if checks:
        status, detail = compare(Case(op, inputs, options), outputs, on_device=False)
        assert status != MISMATCH, detail
    return outputs, launched
