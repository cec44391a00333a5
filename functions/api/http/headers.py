"""Response headers for security, caching, compression and CORS."""

import hashlib
import re
from collections.abc import Collection

SECURITY = {
    "Cache-Control": "private, no-cache",
    # Only pictures, audio and video may load from other origins: articles include them.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' https:; media-src https:; manifest-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    # Addresses can hold an invitation's code, which no other site may learn.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, If-None-Match",
    "Access-Control-Max-Age": "7200",  # the longest that Chromium honours
}

# With its headers, a smaller response fits in one packet anyway.
_WORTH_COMPRESSING_BYTES = 1024
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)


def cors(origin: str | None, allowed: Collection[str]) -> dict[str, str]:
    """The CORS headers. They never allow cookies, so cross-origin scripts must use tokens."""
    if not allowed:
        return {}
    if origin is None or not ("*" in allowed or origin in allowed):
        return {"Vary": "Origin"}
    return {
        "Access-Control-Allow-Origin": "*" if "*" in allowed else origin,
        "Access-Control-Expose-Headers": "ETag, Retry-After",
        "Vary": "Origin",
    }


def may_compress(body: bytes, content_type: str, cookie: str) -> bool:
    """False for small bodies, and signed-in pages, where gzip can leak the CSRF token (BREACH)."""
    is_personal_page = bool(cookie) and content_type.startswith("text/html")
    return len(body) >= _WORTH_COMPRESSING_BYTES and not is_personal_page


def accepts_gzip(accept_encoding: str) -> bool:
    return _GZIP.search(accept_encoding) is not None


def etag(body: bytes) -> str:
    return f'"{hashlib.sha256(body).hexdigest()[:24]}"'


def etag_matches(tag: str, if_none_match: str) -> bool:
    return any(sent.strip().removeprefix("W/") in (tag, "*") for sent in if_none_match.split(","))
