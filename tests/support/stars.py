"""Exports of starred articles, as other feed readers write them."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

STARRED = "user/-/state/com.google/starred"
MARCH = 1_741_080_600  # 2025-03-04T09:30:00Z


def star(title, link, text="", **fields):
    return {
        "title": title,
        "published": MARCH,
        "alternate": [{"href": link}],
        "summary": {"content": text},
        "categories": [STARRED],
        **fields,
    }


def export_of(*items, stream=STARRED):
    return json.dumps({"id": stream, "title": "Starred", "items": items}).encode()


def zipped(files):
    with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
