"""The OpenAPI document, rearranged for a person to read."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from functions.api.reference.examples import curl
from functions.api.reference.schemas import Json, resolved, without_null

_LIMITS = {
    "minimum": "At least {:,g}.",
    "maximum": "At most {:,g}.",
    "minLength": "At least {:,} characters.",
    "maxLength": "Up to {:,} characters.",
    "maxItems": "Up to {:,} items.",
}


class Field(NamedTuple):
    name: str
    kind: str  # such as "array of string"
    required: bool
    description: str
    choices: list[str]
    limits: list[str]
    fields: list["Field"]  # nested fields, for an object or an array of objects


class Operation(NamedTuple):
    id: str
    method: str
    path: str
    summary: str
    description: str
    audience: str
    parameters: list[Field]
    body: list[Field]
    status: str
    media_types: list[str]
    answer: list[Field]
    errors: list[str]
    curl: str


class Section(NamedTuple):
    name: str
    description: str
    operations: list[Operation]


def outline(document: Json) -> list[Section]:
    sections = {tag["name"]: Section(**tag, operations=[]) for tag in document["tags"]}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            shown = _operation(document, method.upper(), path, operation)
            sections[operation["tags"][0]].operations.append(shown)
    return list(sections.values())


def _operation(document: Json, method: str, path: str, operation: Json) -> Operation:
    definitions = document["components"]["schemas"]
    status, answer = next(iter(operation["responses"].items()))
    body = _json_schema(operation.get("requestBody", {}))
    return Operation(
        id=operation["operationId"],
        method=method,
        path=path,
        summary=operation["summary"],
        description=operation.get("description", ""),
        audience=operation["x-audience"],
        parameters=[
            _field(param["name"], param["schema"] | param, param["required"], definitions)
            for param in operation.get("parameters", ())
        ],
        body=_fields(body, definitions),
        status=status,
        media_types=list(answer.get("content", ())),
        answer=_fields(_json_schema(answer), definitions),
        errors=[status for status in operation["responses"] if status >= "400"],
        curl=curl(document, method, path, body),
    )


def _json_schema(message: Json) -> Json:
    schema: Json = message.get("content", {}).get("application/json", {}).get("schema", {})
    return schema


def _fields(schema: Json, definitions: Json) -> list[Field]:
    schema = resolved(schema, definitions)
    return [
        _field(name, member, name in schema.get("required", ()), definitions)
        for name, member in schema.get("properties", {}).items()
    ]


def _field(name: str, schema: Json, required: bool, definitions: Json) -> Field:
    present = without_null(schema)
    rules = resolved(present, definitions)
    return Field(
        name=name,
        kind=_kind(rules, definitions) + (" or null" if present is not schema else ""),
        required=required,
        description=schema.get("description", ""),
        choices=[str(choice) for choice in rules.get("enum", ())],
        limits=list(_limits(rules)),
        fields=_fields(rules.get("items", rules), definitions),
    )


def _kind(schema: Json, definitions: Json) -> str:
    if "items" in schema:
        return f"array of {_kind(resolved(schema['items'], definitions), definitions)}s"
    return str(schema.get("format") or schema.get("type", "value"))


def _limits(schema: Json) -> Iterator[str]:
    for keyword, words in _LIMITS.items():
        if keyword in schema and (keyword, schema[keyword]) != ("minLength", 1):
            yield words.format(schema[keyword])
    if (default := schema.get("default")) not in (None, "", []):
        yield f"By default `{default if isinstance(default, str) else json.dumps(default)}`."
