"""Serves the OpenAPI document and the /docs page. Both are built on first request."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from functions.api.http import API_ROOT, Access, Call, Response, Route, Routes
from functions.api.pages.errors import page_routes
from functions.api.pages.rendering import render
from functions.api.reference.openapi import describe
from functions.api.reference.outline import Section, outline
from functions.api.reference.schemas import Json

_STYLES = Path(__file__).with_name("reference.css")


def routes_describing(described: Sequence[Route]) -> list[Route]:
    api, pages = Routes(), page_routes()

    @cache
    def document() -> Json:
        return describe([*described, *api])

    @cache
    def sections() -> list[Section]:
        return outline(document())

    @api.add("GET", "/openapi.json", Access.ANYONE, media_types=["application/json"])
    def get_openapi(call: Call) -> Response:
        """This API as an OpenAPI 3.1 document."""
        served = document() | {"servers": [{"url": call.base_url + API_ROOT}]}
        return Response(json.dumps(served), {"Content-Type": "application/json"})

    @pages.add("GET", "/docs", Access.ANYONE)
    def show_reference(call: Call) -> Response:
        root = call.base_url + API_ROOT
        return render(call, "reference.html", document=document(), sections=sections(), api=root)

    @pages.add("GET", "/docs/reference.css", Access.ANYONE)
    def serve_styles(call: Call) -> Response:
        return Response(_STYLES.read_bytes(), {"Content-Type": "text/css; charset=utf-8"})

    return [*api, *pages]
