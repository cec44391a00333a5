"""Takes cursors apart and forges them, as a client could."""

import base64

from msgspec import msgpack


def to_cursor(content):
    return base64.urlsafe_b64encode(msgpack.encode(content)).decode().rstrip("=")


def from_cursor(cursor):
    return msgpack.decode(base64.urlsafe_b64decode(cursor + "=="))
