from http import HTTPStatus
from typing import Literal

from pydantic import BaseModel

from functions.api.http import Access, Call, Routes
from functions.api.http.problems import HttpError
from shared.core.version import VERSION
from shared.services.status import evident_faults

routes = Routes()


class Health(BaseModel):
    status: Literal["ok"]
    version: str


@routes.add("GET", "/health", Access.ANYONE)
def health(call: Call) -> Health:
    """Answers 200 while the store answers and the jobs run. Otherwise 503, with the causes."""
    if faults := evident_faults(call.site.store, call.now):
        raise HttpError(HTTPStatus.SERVICE_UNAVAILABLE, " ".join(faults))
    return Health(status="ok", version=VERSION)
