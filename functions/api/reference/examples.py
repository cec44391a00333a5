"""A curl command for each operation, from the examples in the document's schemas."""

import json
import shlex
from urllib.parse import urlencode

from functions.api.reference.schemas import Json, resolved, without_null


def curl(document: Json, method: str, path: str, body: Json) -> str:
    """An example curl command, which reads $API, $TOKEN and a path's $ID from the shell."""
    operation = document["paths"][path][method.lower()]
    definitions = document["components"]["schemas"]
    in_path, query = {}, {}
    for parameter in operation.get("parameters", ()):
        name, schema = parameter["name"], parameter["schema"]
        if parameter["in"] == "path":
            in_path[name] = schema.get("enum", [f"${name.upper()}"])[0]
        elif parameter["required"] or "examples" in schema:
            query[name] = example(name, schema, definitions)
    options = []
    if {"feedToken": []} in operation["security"]:
        query["token"] = "$FEED_TOKEN"
    elif operation["security"]:
        options.append('-H "Authorization: Bearer $TOKEN"')
    if body:
        options.append('-H "Content-Type: application/json"')
        options.append(f"-d {shlex.quote(json.dumps(example('', body, definitions)))}")
    address = f"$API{path.format_map(in_path)}?{urlencode(query, safe='$')}".removesuffix("?")
    verb = "" if method == "GET" else f" -X {method}"
    return " \\\n  ".join([f'curl{verb} "{address}"', *options])


def example(name: str, schema: Json, definitions: Json, *, whole: bool = False) -> object:
    """A sample value. Objects omit optional fields that have no example, unless `whole`."""
    schema = resolved(without_null(schema), definitions)
    if choices := schema.get("examples") or schema.get("enum"):
        return choices[0]
    if "items" in schema:
        return [example(name, schema["items"], definitions, whole=whole)]
    if "properties" in schema:
        return {
            name: example(name, member, definitions, whole=whole)
            for name, member in schema["properties"].items()
            if whole or name in schema.get("required", ()) or "examples" in member
        }
    return {"boolean": False, "number": 1}.get(schema.get("type", ""), name.upper())
