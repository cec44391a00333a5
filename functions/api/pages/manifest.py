"""The web app manifest, with which a phone installs the site and shares links to it."""

import json

from functions.api.http import Access, Call, Response
from functions.api.pages.assets import asset_path
from functions.api.pages.errors import page_routes

routes = page_routes()

_PAPER = "#faf7f0"
_SHORTCUTS = {"Unread": "/?sort=new&unread=true", "For you": "/for-you", "Saved": "/saved"}


# Browsers ask for a manifest without cookies. It holds nothing that the sign-in page does not show.
@routes.add("GET", "/manifest.webmanifest", Access.ANYONE)
def manifest(call: Call) -> Response:
    root = call.site.root

    def icon(size: int, purpose: str) -> dict[str, str]:
        source = root + asset_path(f"icon-{size}.png")
        return {"src": source, "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}

    described = {
        "name": call.site.settings.site_name,
        "id": f"{root}/",
        "start_url": f"{root}/",
        "scope": f"{root}/",
        "display": "standalone",
        "background_color": _PAPER,
        "theme_color": _PAPER,
        "icons": [icon(192, "any"), icon(512, "any"), icon(512, "maskable")],
        "shortcuts": [{"name": name, "url": root + path} for name, path in _SHORTCUTS.items()],
        "share_target": {
            "action": f"{root}/submit",
            "method": "GET",
            "enctype": "application/x-www-form-urlencoded",
            "params": {"url": "url", "text": "text", "title": "title"},
        },
    }
    headers: dict[str, str | list[str]] = {
        "Content-Type": "application/manifest+json",
        "Cache-Control": "max-age=86400",
    }
    return Response(json.dumps(described), headers)
