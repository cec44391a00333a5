"""How an article's body is made to fit in one item."""

from msgspec.structs import replace

from shared.core.records import Body, Record
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Item


class BodyText(Record, frozen=True):
    """A stored Body, read without the cost of decoding its HTML."""

    text: str = ""


_VERSION = 1
BODY, BODY_TEXT = Codec(Body, version=_VERSION), Codec(BodyText, version=_VERSION)
# DynamoDB's limit of 400 KB an item, less room for the key.
_MAX_BYTES = 390 * 1024


def body_item(body: Body) -> Item:
    """A body that is too large loses its HTML first, and then the end of its text."""
    stored = BODY.encode(body)
    while len(stored) > _MAX_BYTES:
        text = body.text if body.html else body.text[: len(body.text) // 2]
        body = replace(body, text=text, html="")
        stored = BODY.encode(body)
    return {"data": stored}
