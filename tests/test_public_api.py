"""Every public name and signature is pinned in public_api.txt.

After adding one on purpose, write the file again with `make api`.
"""

import ast
import dataclasses
import inspect
from functools import cached_property
from pathlib import Path

import beliefnet as bn

PINNED = Path(__file__).with_name("public_api.txt")
PROTOCOLS = {"__call__", "__contains__", "__getitem__", "__iter__", "__len__"}
# Users are handed these and never build them, so their constructors are free to change.
HANDED_OUT = {
    "ArcConfidence",
    "Beliefs",
    "Density",
    "Effect",
    "Estimand",
    "Flaw",
    "MixedResult",
    "SampledDensity",
    "Diagram",
    "FamilyCounts",
    "GibbsResult",
    "PropagationResult",
    "Sensitivity",
    "Strategy",
    "Trace",
    "Validation",
    "WeightedResult",
}


def public_objects():
    for module in (bn, bn.causal, bn.classifiers, bn.datasets, bn.mcmc, bn.temporal):
        for name in sorted(module.__all__):
            if not inspect.ismodule(value := getattr(module, name)):
                yield f"{module.__name__}.{name}".removeprefix("beliefnet."), value


def signature(function, skip=0):
    """Without annotations, whose spelling differs between versions of Python and numpy."""
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def assigned_attributes(cls):
    for node in ast.walk(ast.parse(inspect.getsource(cls))):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                yield node.attr


def class_lines(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("beliefnet")]
    if issubclass(cls, BaseException):
        yield f"{name} < {', '.join(base.__name__ for base in cls.__bases__)}"
    else:
        yield name if cls.__name__ in HANDED_OUT else name + signature(cls)
    members = {member for base in ours for member in (*vars(base), *assigned_attributes(base))}
    if dataclasses.is_dataclass(cls):
        members |= {field.name for field in dataclasses.fields(cls)}
    for member in sorted(m for m in members if m in PROTOCOLS or not m.startswith("_")):
        value = inspect.getattr_static(cls, member, None)
        if getattr(value, "__module__", "").startswith("sklearn"):
            continue  # scikit-learn adds methods of its own to each subclass
        is_method = inspect.isroutine(getattr(cls, member, None)) and not isinstance(
            value, cached_property
        )
        parameters = (
            signature(getattr(cls, member), skip=inspect.isfunction(value)) if is_method else ""
        )
        yield f"{name}.{member}{parameters}"


def api_lines():
    for name, value in public_objects():
        yield from class_lines(name, value) if inspect.isclass(value) else [name + signature(value)]


def test_the_signatures_are_those_pinned():
    pinned, found = set(PINNED.read_text(encoding="utf-8").splitlines()), set(api_lines())
    assert sorted(pinned - found) == [], "these changed or went, which breaks users' code"
    assert sorted(found - pinned) == [], "these are new; pin them with `make api`"


def test_every_function_has_an_example_and_every_class_a_docstring():
    lacking = [
        name
        for name, value in public_objects()
        if not value.__doc__ or (inspect.isfunction(value) and ">>>" not in value.__doc__)
    ]
    assert lacking == []


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in api_lines()), encoding="utf-8")
