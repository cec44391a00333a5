"""Reads what an HTML form sends."""

from io import BytesIO
from typing import Any

from chalice.app import Request

from shared.core.errors import InvalidInputError


def form_fields(request: Request) -> dict[str, Any]:
    """Each field's text, a list if its name is repeated, or bytes for an uploaded file."""
    # Imported late: it would add several milliseconds to the cold start of every GET.
    from multipart import MultipartError, is_form_request, parse_form_data

    body = request.raw_body
    assert isinstance(body, bytes)
    environ = {
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "CONTENT_LENGTH": str(len(body)),
        "wsgi.input": BytesIO(body),
    }
    if not is_form_request(environ):
        return {}
    try:
        texts, files = parse_form_data(environ, strict=True)
    except (MultipartError, UnicodeDecodeError, LookupError) as error:
        raise InvalidInputError(f"The form cannot be read: {error}") from None
    typed = {name: texts.getall(name) for name in texts}
    fields = {name: values[0] if len(values) == 1 else values for name, values in typed.items()}
    return fields | {name: files[name].raw for name in files}
