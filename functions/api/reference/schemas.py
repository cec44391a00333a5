"""JSON Schemas of the models that validate requests and serialise responses."""

from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

Json = dict[str, Any]
Use = tuple[type, JsonSchemaMode]

REFERENCE = "#/components/schemas/"


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # a title would only repeat the field's name

    def field_is_required(self, field: Any, total: bool) -> bool:
        # A response has every field, those with defaults too.
        return self.mode == "serialization" or super().field_is_required(field, total)


class Schemas:
    def __init__(self, uses: Iterable[Use]) -> None:
        self._references, definitions = TypeAdapter.json_schemas(
            [(kind, mode, TypeAdapter(kind)) for kind, mode in dict.fromkeys(uses)],
            ref_template=REFERENCE + "{model}",
            schema_generator=_Generator,
        )
        self._definitions: Json = definitions["$defs"]

    def request(self, kind: type) -> Json:
        return self._references[kind, "validation"]

    def response(self, kind: type) -> Json:
        return self._references[kind, "serialization"]

    def resolved(self, schema: Json) -> Json:
        return resolved(schema, self._definitions)

    def used_by(self, part: object) -> Json:
        """The definitions that a part of the document refers to, directly or not."""
        used: Json = {}
        waiting = [part]
        while waiting:
            match waiting.pop():
                case {"$ref": str(reference)} if reference.startswith(REFERENCE):
                    if (name := reference.removeprefix(REFERENCE)) not in used:
                        used[name] = self._definitions[name]
                        waiting.append(used[name])
                case dict(members):
                    waiting += members.values()
                case list(members):
                    waiting += members
        return dict(sorted(used.items()))


def resolved(schema: Json, definitions: Json) -> Json:
    """The schema, with its $ref replaced by the definition."""
    name = schema.get("$ref", "").removeprefix(REFERENCE)
    merged: Json = definitions.get(name, {}) | schema
    return {keyword: value for keyword, value in merged.items() if keyword != "$ref"}


def without_null(schema: Json) -> Json:
    """The schema of an optional value, without its null alternative."""
    kinds = [kind for kind in schema.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) != 1:
        return schema
    rest = {name: value for name, value in schema.items() if name != "anyOf" and value is not None}
    return {**kinds[0], **rest}
