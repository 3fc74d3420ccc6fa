"""Generates from the OpDefs what CANN's build would: aclnn headers, functions and operator information."""

import json
import sys

from ms_ops._cann import package
from ms_ops._core.sources import root
from ms_ops.sim import _runtime
from ms_ops.sim._build.targets import snake_case
from tests.ascend.standin.runtime import HERE, compile_library

# By an attribute's dtype: its type in the operator information, and in aclnn.
ATTRIBUTE_TYPES = {"bool": ("bool", "bool"), "int64": ("int", "int64_t"), "float32": ("float", "double")}


def _parameter(op, name):
    return name + "Ref" * (name in op.updated)


def prototypes(op):
    parameters = [
        f"{'const ' * (name not in op.updated)}aclTensor *{_parameter(op, name)}" for name in op.inputs
    ]
    parameters += [f"{ATTRIBUTE_TYPES[dtype][1]} {name}Attr" for name, dtype in op.attributes.items()]
    parameters += [f"const aclTensor *{name}Out" for name in op.outputs]
    parameters += ["uint64_t *workspaceSize", "aclOpExecutor **executor"]
    return (
        f"aclnnStatus aclnn{op.type}GetWorkspaceSize(\n    " + ",\n    ".join(parameters) + ")",
        f"aclnnStatus aclnn{op.type}(void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream)",
    )


def _functions(op):
    plan, execute = prototypes(op)
    updated = sum(1 << op.inputs.index(name) for name in op.updated)
    description = f'{{"{op.type}", {len(op.inputs)}, {int(op.auto_contiguous)}, {updated}}}'
    tensors = ", ".join(
        [*(_parameter(op, name) for name in op.inputs), *(f"{name}Out" for name in op.outputs)]
    )
    attributes = ", ".join(f"{name}Attr" for name in op.attributes)
    return f"""
extern "C" {plan} {{
  return standin::PlanOperator({description}, {{{tensors}}}, {{{attributes}}}, workspaceSize, executor);
}}
extern "C" {execute} {{ return standin::Execute(executor, {{workspace, size}}); }}
"""


def information(op, family):
    columns = iter(zip(*op.rows[family], strict=True))
    compiled = op.compiled_rows[family]
    shared = iter(compiled[0])
    entry = {}
    for kind, names in (("input", op.inputs), ("output", op.outputs)):
        for index, name in enumerate(names):
            dtypes = next(columns)
            formats = ",".join(["ND"] * len(dtypes))
            tensor = {"name": name, "dtype": ",".join(dtypes), "format": formats, "paramType": "required"}
            if len(compiled) < len(dtypes):
                tensor["for_bin_dtype"] = ",".join([next(shared)] * len(dtypes))
            entry[f"{kind}{index}"] = tensor
    for index, name in enumerate(op.updated, len(op.outputs)):
        entry[f"output{index}"] = entry[f"input{op.inputs.index(name)}"]
    if op.attributes:
        entry["attr"] = {"list": ",".join(op.attributes)}
    for name, dtype in op.attributes.items():
        entry[f"attr_{name}"] = {"paramType": "required", "type": ATTRIBUTE_TYPES[dtype][0], "value": "all"}
    return entry


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def describe(folder, op_defs, families):
    """Writes the parts of a vendor package that are text."""
    for op in op_defs:
        _write(
            folder / f"op_api/include/aclnn_{snake_case(op.type)}.h",
            ";\n".join([*prototypes(op), ""]),
        )
    for family in families:
        text = json.dumps({op.type: information(op, family) for op in op_defs}, indent=4)
        _write(folder / f"op_impl/ai_core/tbe/config/{family}/aic-{family}-ops-info.json", text)
        for op in op_defs:
            _write(
                folder / f"op_impl/ai_core/tbe/kernel/config/{family}/{snake_case(op.type)}.json",
                "{}",
            )


def install(folder, cann, op_defs, families):
    """Writes a vendor package whose kernels run on the simulator."""
    describe(folder, op_defs, families)
    command = [sys.executable, "-S", _runtime.__file__.replace("_runtime", "_build_command"), str(root())]
    source = f"""#include "device.h"
const char* const standin::kProject = {json.dumps(str(root()))};
const std::vector<const char*> standin::kBuildCommand = {{{", ".join(map(json.dumps, command))}}};
"""
    _write(folder / "aclnn_functions.cpp", source + "".join(map(_functions, op_defs)))
    sources = (folder / "aclnn_functions.cpp", HERE / "device.cpp")
    simulator = folder / "op_api/lib/libms_ops_sim.so"
    simulator.parent.mkdir()
    simulator.symlink_to(_runtime.library()._name)
    libraries = (simulator, cann / "lib64/libascendcl.so", "-Wl,-rpath,$ORIGIN")
    compile_library(simulator.with_name("libcust_opapi.so"), *sources, *libraries)
    package.stamp(folder, root(), "9.1.0")
    return folder
