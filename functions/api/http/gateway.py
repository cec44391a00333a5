"""Serves a WSGI app as a Lambda function behind API Gateway's HTTP API."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote
from wsgiref.types import WSGIApplication

from apig_wsgi import make_lambda_handler

Event = dict[str, Any]


def gateway_handler(app: WSGIApplication) -> Callable[[Event, Any], Event]:
    handler = make_lambda_handler(app, binary_support=True)

    def handle(event: Event, context: Any) -> Event:
        # Despite its name, rawPath comes decoded, while apig-wsgi expects it percent-encoded.
        return handler(event | {"rawPath": quote(event["rawPath"], errors="replace")}, context)

    return handle
