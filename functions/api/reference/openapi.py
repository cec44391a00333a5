"""The OpenAPI 3.1 document, from the routes and the models that they validate with."""

import inspect
import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus

from pydantic import BaseModel

from functions.api.http import API_ROOT, Access, Route
from functions.api.http.parameters import answers_json
from functions.api.http.problems import PROBLEM_TYPE, Problem
from functions.api.models import PageQuery
from functions.api.reference import texts
from functions.api.reference.schemas import Json, Schemas, Use, without_null

_JSON = "application/json"
_ETAG = {"ETag": {"required": True, "schema": {"type": "string"}}}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def describe(routes: Sequence[Route]) -> Json:
    """The whole document except `servers`, which depends on the site's address."""
    uses = [use for route in routes for use in _uses(route)]
    schemas = Schemas([*uses, (Problem, "serialization")])
    paths: Json = {}
    for route in routes:
        paths.setdefault(_path(route), {})[route.method.lower()] = _operation(route, schemas)
    errors = {str(status.value): _error_response(status, schemas) for status in texts.ERRORS}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Newsvane",
            "version": API_ROOT.rpartition("/v")[2],
            "description": texts.INTRODUCTION,
            "license": {"name": "MIT", "identifier": "MIT"},
        },
        "tags": [{"name": tag.name, "description": tag.description} for tag in texts.TAGS],
        "paths": paths,
        "components": {
            "schemas": schemas.used_by([paths, errors]),
            "responses": errors,
            "securitySchemes": texts.SECURITY_SCHEMES,
        },
    }


def _uses(route: Route) -> Iterator[Use]:
    for name, kind in route.view.__annotations__.items():
        if name in ("query", "body", *_in_path(route)):
            yield kind, "validation"
    if model := _response_model(route):
        yield model, "serialization"


def _operation(route: Route, schemas: Schemas) -> Json:
    summary, _, more = " ".join(inspect.cleandoc(route.view.__doc__ or "").split()).partition(". ")
    errors = map(str, sorted(map(int, _error_statuses(route))))
    operation = {
        "operationId": route.view.__name__,
        "tags": [tag.name for tag in texts.TAGS if re.match(tag.paths, _path(route))][-1:],
        "summary": summary.removesuffix("."),
        "description": more,
        "x-audience": texts.AUDIENCES[route.access],
        "parameters": list(_parameters(route, schemas)),
        "responses": {
            **_responses(route, schemas),
            **{status: {"$ref": f"#/components/responses/{status}"} for status in errors},
        },
    }
    if body := route.view.__annotations__.get("body"):
        content = {_JSON: {"schema": schemas.request(body)}}
        is_needed = any(field.is_required() for field in body.model_fields.values())
        operation["requestBody"] = {"required": is_needed, "content": content}
    filled = {name: value for name, value in operation.items() if value}
    return filled | {"security": _security(route)}


def _parameters(route: Route, schemas: Schemas) -> Iterator[Json]:
    kinds = route.view.__annotations__
    for name in _in_path(route):
        yield _parameter(
            name, "path", schemas.resolved(schemas.request(kinds[name])), required=True
        )
    if "query" in kinds:
        query = schemas.resolved(schemas.request(kinds["query"]))
        fields = {
            name: schemas.resolved(without_null(field))
            for name, field in query["properties"].items()
        }
        # Paging parameters come last.
        for name in sorted(fields, key=lambda name: name in ("limit", "cursor")):
            yield _parameter(name, "query", fields[name], name in query.get("required", ()))


def _parameter(name: str, place: str, schema: Json, required: bool) -> Json:
    described = {"description": schema["description"]} if "description" in schema else {}
    rules = {key: value for key, value in schema.items() if key not in ("description", "title")}
    return {"name": name, "in": place, "required": required, **described, "schema": rules}


def _responses(route: Route, schemas: Schemas) -> Json:
    if route.view.__annotations__["return"] is None:
        return {"204": {"description": "Done."}}
    content: Json = {media_type: {} for media_type in route.media_types}
    if model := _response_model(route):
        content[_JSON] = {"schema": schemas.response(model)}
    answer = {"description": f"{route.status.phrase}.", "content": content}
    if route.method != "GET":
        return {str(route.status.value): answer}
    unchanged = {"description": "`If-None-Match` has the current `ETag`.", "headers": _ETAG}
    return {"200": answer | {"headers": _ETAG}, "304": unchanged}


def _error_statuses(route: Route) -> set[HTTPStatus]:
    kinds, is_write = route.view.__annotations__, route.method != "GET"
    is_limited = is_write and route.access.limits_writes
    implied = {
        HTTPStatus.BAD_REQUEST: "query" in kinds or answers_json(route.media_types),
        HTTPStatus.UNAUTHORIZED: route.access is not Access.ANYONE,
        HTTPStatus.FORBIDDEN: route.access is Access.ADMIN or is_write,
        HTTPStatus.NOT_FOUND: bool(_in_path(route)),
        HTTPStatus.CONFLICT: is_limited,
        HTTPStatus.GONE: "query" in kinds and _is_paged(kinds["query"]),
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "body" in kinds,
        HTTPStatus.TOO_MANY_REQUESTS: is_limited,
        HTTPStatus.SERVICE_UNAVAILABLE: True,
    }
    return {status for status, applies in implied.items() if applies} | set(route.errors)


def _error_response(status: HTTPStatus, schemas: Schemas) -> Json:
    waits = status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
    return {
        "description": texts.ERRORS[status],
        **({"headers": _RETRY_AFTER} if waits else {}),
        "content": {PROBLEM_TYPE: {"schema": schemas.response(Problem)}},
    }


def _security(route: Route) -> list[Json]:
    """Alternative ways to authenticate. The empty one means none, on a public site."""
    if route.access is Access.ANYONE:
        return []
    schemes: list[Json] = [{"token": []}]
    if route.access.takes_feed_token:
        schemes.append({"feedToken": []})
    if route.access.admits_visitors:
        schemes.append({})
    return schemes


def _is_paged(query: type[BaseModel]) -> bool:
    return issubclass(query, PageQuery) and "cursor" in query.model_json_schema()["properties"]


def _response_model(route: Route) -> type[BaseModel] | None:
    kind = route.view.__annotations__["return"]
    return kind if kind is not None and issubclass(kind, BaseModel) else None


def _path(route: Route) -> str:
    return route.path.removeprefix(API_ROOT)


def _in_path(route: Route) -> list[str]:
    return re.findall(r"{(\w+)}", route.path)
