"""Finds the ops, and makes of them the one flat object that `apply` takes for an edit.

A union of the ops would say it better, but not every model API accepts one in a schema.
"""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, create_model, model_validator
from pydantic.alias_generators import to_camel, to_pascal

from jade_mcp.editing.draft import Draft
from jade_mcp.errors import BadArgument
from jade_mcp.tools import ops
from jade_mcp.tools.base import Arguments, Call
from jade_mcp.tools.op import Op

# The catalog lists these first. Any other op follows by name.
_FIRST = "replace_text replace_range replace_symbol delete_symbol insert create delete move rename fix"
OPS: Mapping[str, type[Op]] = {
    name: getattr(import_module(f"{ops.__name__}.{name}"), f"{to_pascal(name)}Op")
    for name in [*_FIRST.split(), *(module.name for module in pkgutil.iter_modules(ops.__path__))]
}


def _fields_of_every_op() -> dict[str, Any]:
    """Each is optional here, and is as the first op to have it declares it."""
    fields: dict[str, Any] = {"op": Literal[tuple(OPS)], "path": str}
    for op in OPS.values():
        for name, field in op.model_fields.items():
            kind: Any = field.annotation
            fields.setdefault(name, Annotated[kind | None, Field(None, description=field.description), *field.metadata])
    return fields


class Edit(create_model("EveryField", __base__=Arguments, **_fields_of_every_op())):  # type: ignore[misc]
    """One entry of `edits`: an op's name, and that op's fields."""

    synonyms: ClassVar[Mapping[str, str]] = {"text": "newText", "newCode": "newText", "content": "newText"}

    @model_validator(mode="after")
    def _fits_its_op(self) -> Self:
        own = {name: field for name, field in OPS[self.op].model_fields.items() if name not in Op.model_fields}
        for name, field in own.items():
            if field.is_required() and getattr(self, name) is None:
                raise ValueError(f"{self.op} needs {to_camel(name)}")
        # Some models fill every field of a schema, the unused ones with "" or 0.
        for name in sorted(self.model_fields_set - {"op", *Op.model_fields, *own}):
            if getattr(self, name):
                takes = ["path", *sorted(own, key=lambda name: not own[name].is_required())]
                raise ValueError(f"{self.op} takes no {to_camel(name)} (it takes {', '.join(map(to_camel, takes))})")
        return self

    def plan(self, draft: Draft, call: Call) -> None:
        op = OPS[self.op].taken_from(self)
        if self.path not in ("", op.file) and draft.resolve(op.file) != draft.resolve(self.path):
            raise BadArgument(f"path is {self.path}, but symbolId is in {op.file}")
        op.plan(draft, call)
