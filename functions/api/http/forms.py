"""Reads what an HTML form, or an app, sends."""

from io import BytesIO
from typing import Any
from urllib.parse import parse_qs

from chalice.app import Request

from shared.core.errors import InvalidInputError

# Apps send up to 10,000 ids at once.
_MAX_PARAMETERS = 20_000


def sent_parameters(request: Request) -> dict[str, list[str]]:
    """The values of each name in a URL-encoded body and in the query. Blank ones are left out."""
    body = request.raw_body
    assert isinstance(body, bytes)
    sent = f"{body.decode(errors='replace')}&{request.context['query']}"
    try:
        return parse_qs(sent, max_num_fields=_MAX_PARAMETERS + 1)
    except ValueError:
        raise InvalidInputError(f"A request may have {_MAX_PARAMETERS:,} parameters.") from None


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
