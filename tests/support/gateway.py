"""The API function, called in process as API Gateway would call it."""

import json
from urllib.parse import urlencode

from functions.api.app import create_app
from functions.api.http.gateway import gateway_handler


class Gateway:
    def __init__(self, site, allowance=None):
        self.handler = gateway_handler(create_app(site, allowance))

    def request(self, *arguments, **options):
        """Takes what gateway_event does. Returns Lambda's answer, with `statusCode` and `body`."""
        return self.handler(gateway_event(*arguments, **options), None)


def gateway_event(token, method, path, body=None, *, headers=None, **query):
    sent = {
        "host": "news.example",
        "authorization": f"Bearer {token}",
        "content-type": "application/json",
    }
    http = {"method": method, "path": path, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"}
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": urlencode(query),
        "headers": sent | (headers or {}),
        "requestContext": {"http": http},
        "body": "" if body is None else json.dumps(body),
        "isBase64Encoded": False,
    }
