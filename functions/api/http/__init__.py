"""What every route shares: routing, access, cookies, forms, headers and errors."""

from chalice.app import Response

from functions.api.http.access import Access
from functions.api.http.calls import Call
from functions.api.http.routing import API_ROOT, Route, Routes

__all__ = ["API_ROOT", "Access", "Call", "Response", "Route", "Routes"]
