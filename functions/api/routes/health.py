from typing import Literal

from pydantic import BaseModel

from functions.api.http import Access, Call, Routes

routes = Routes()


class Health(BaseModel):
    status: Literal["ok"]


@routes.add("GET", "/health", Access.ANYONE)
def health(call: Call) -> Health:
    """Answers 200 while the store does, and 503 otherwise."""
    call.site.store.boards.name()
    return Health(status="ok")
