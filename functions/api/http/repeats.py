"""Makes every form safe to send twice, by a double click or a reload.

Each showing of a form has a random `form_id`. Of the requests that are alike in that and all else,
only the first is carried out. One that follows at once gets the same answer, as the browser has
dropped the first. A later one is a reload, and leads back to the form's page.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import quote

from chalice.app import Response

from functions.api.http.calls import Call
from functions.api.http.cookies import is_cross_origin
from functions.api.http.forms import form_fields
from functions.api.http.problems import HttpError
from shared.core.errors import StorageError
from shared.storage.readers.credentials import LIFETIMES, Kind
from shared.storage.readers.receipts import Receipt

_SAME_ANSWER_SECONDS = 10
# A repeat waits for the first request's answer, for less time than the gateway allows.
_WAITS, _WAIT_SECONDS = 200, 0.1


def answer_once(call: Call, answer: Callable[[], Response]) -> Response:
    fields = form_fields(call.request)
    # Another site must not replay its own sign-in in this browser.
    if not fields.get("form_id") or is_cross_origin(call):
        return answer()
    receipts, context = call.site.store.receipts, call.request.context
    request = repr((context["path"], context["query"], sorted(fields.items()))).encode()
    for _ in range(_WAITS):
        if receipts.claim(request, call.now):
            return _answer_first(call, request, answer)
        if receipt := receipts.get(request):
            return _answer_again(call, receipt, str(fields.get("form_page", "")))
        time.sleep(_WAIT_SECONDS)
    raise HttpError(HTTPStatus.CONFLICT, "This is still being done. Reload the page in a minute.")


def _answer_first(call: Call, request: bytes, answer: Callable[[], Response]) -> Response:
    response = None
    try:
        response = answer()
        return response
    finally:
        # The answer must reach the reader even if its receipt cannot be saved.
        with suppress(StorageError):
            if response and response.status_code < HTTPStatus.BAD_REQUEST:
                _keep_receipt(call, request, response)
            else:
                call.site.store.receipts.release(request)  # so that it can be tried again


def _keep_receipt(call: Call, request: bytes, response: Response) -> None:
    now, status = call.site.clock(), response.status_code
    headers = [(name, str(value)) for name, value in response.headers.items()]
    # Reloading sends a form again only if it was answered with a page.
    lifetime = LIFETIMES[Kind.SESSION] if status == HTTPStatus.OK else _SAME_ANSWER_SECONDS
    receipt = Receipt(now, call.session, int(status), headers, response.body)
    call.site.store.receipts.keep(request, receipt, expires=now + lifetime)


def _answer_again(call: Call, receipt: Receipt, form_page: str) -> Response:
    # If the form started or ended a session, the repeat may come with either cookie.
    is_sender = receipt.session == call.session or "Set-Cookie" in dict(receipt.headers)
    if is_sender and receipt.status and call.now < receipt.answered + _SAME_ANSWER_SECONDS:
        return Response(receipt.body, dict(receipt.headers), receipt.status)
    location = f"{call.site.root}/{quote(form_page.lstrip('/'), safe='/?&=%+')}"
    return Response("", {"Location": location}, HTTPStatus.SEE_OTHER)
