"""Serves a WSGI app as a Lambda function behind an HTTP API, or an emulator's function URL."""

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
        answer = handler(event | {"rawPath": quote(event["rawPath"], errors="replace")}, context)
        # Only a function URL has this account. LocalStack's drops `cookies`, but passes on headers.
        if answer["cookies"] and event["requestContext"].get("accountId") == "anonymous":
            answer["headers"]["set-cookie"] = answer["cookies"].pop()
        return answer

    return handle
