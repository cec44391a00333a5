"""The stylesheet, scripts and icons, at addresses that change whenever any of them does."""

import hashlib
from functools import cache
from pathlib import Path, PurePath

from functions.api.http import Call, Response
from functions.api.pages.scripts import bundled
from shared.core.errors import NotFoundError

_HERE = Path(__file__).parent
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml; charset=utf-8",
    ".png": "image/png",
}
_CACHE_FOREVER = "public, max-age=31536000, immutable"


def asset_path(name: str) -> str:
    return f"/static/{_version()}/{name}"


def serve_asset(call: Call, version: str, name: str) -> Response:
    if name not in _assets():
        raise NotFoundError("There is no such file.")
    # An outdated version in the URL still gets the current file, so that reply is not cached.
    caching = _CACHE_FOREVER if version == _version() else "no-cache"
    content = bundled(name, _scripts()) if name.endswith(".js") else _assets()[name]
    return Response(
        content, {"Content-Type": _TYPES[PurePath(name).suffix], "Cache-Control": caching}
    )


@cache
def _assets() -> dict[str, bytes]:
    files = (path for path in sorted((_HERE / "static").iterdir()) if path.suffix in _TYPES)
    # The styles are joined into one file, since a page needs them all before it renders.
    styles = (path.read_bytes() for path in sorted((_HERE / "styles").glob("*.css")))
    return {path.name: path.read_bytes() for path in files} | {"site.css": b"\n".join(styles)}


def _scripts() -> dict[str, str]:
    return {name: content.decode() for name, content in _assets().items() if name.endswith(".js")}


@cache
def _version() -> str:
    return hashlib.blake2b(b"".join(_assets().values()), digest_size=5).hexdigest()
