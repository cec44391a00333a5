"""A reader's own account and tokens. Registering and signing in with a cookie are pages."""

from http import HTTPStatus
from typing import Literal, Self

from msgspec.structs import asdict
from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import Change, Label
from shared.core.errors import InvalidInputError, NotFoundError
from shared.core.records import MAX_NAME_LENGTH
from shared.services.schemas import ReaderOut, Timestamp
from shared.storage.readers import passwords
from shared.storage.readers.credentials import Credential, Kind, digest

routes = Routes()

_MOST_TOKENS = 50
_KINDS = {"api": Kind.API, "feed": Kind.FEED}


class Registration(BaseModel):
    name: str = Field(min_length=1, max_length=MAX_NAME_LENGTH, examples=["night-desk"])
    password: str = Field(
        min_length=passwords.MIN_LENGTH,
        max_length=passwords.MAX_LENGTH,
        examples=["a few long words"],
    )
    invitation: str | None = Field(
        None, max_length=100, description="Its code, unless sign-up is open.", examples=["CODE"]
    )


class Registered(ReaderOut):
    token: str = Field(description="An API token, shown this once.")


class TokenIn(Change):
    kind: Literal["api", "feed"] = Field(
        "api", description="A feed token only reads feeds.", examples=["feed"]
    )
    label: Label = Field("", description="To tell it from the others.", examples=["Phone"])


class TokenOut(BaseModel):
    id: str
    kind: Literal["api", "feed"]
    label: str
    created: Timestamp

    @classmethod
    def of(cls, credential: Credential, **more: object) -> Self:
        kind = "feed" if credential.kind is Kind.FEED else "api"
        return cls.model_validate(asdict(credential) | {"kind": kind} | more)


class NewToken(TokenOut):
    token: str = Field(description="Shown this once.")


class Tokens(BaseModel):
    items: list[TokenOut]


@routes.add(
    "POST",
    "/register",
    Access.ANYONE,
    HTTPStatus.CREATED,
    errors=[HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS],
)
def register(call: Call, body: Registration) -> Registered:
    """Makes an account, with an invitation's code or on a site where sign-up is open."""
    reader = call.accounts.register(body.name, body.password, body.invitation)
    token = call.site.store.credentials.issue(reader.id, Kind.API, call.now)
    return Registered.of(reader, token=token)


@routes.add("GET", "/me", Access.READER)
def get_me(call: Call) -> ReaderOut:
    """The caller's account."""
    return ReaderOut.of(call.signed_in)


@routes.add("GET", "/me/tokens", Access.READER)
def list_tokens(call: Call) -> Tokens:
    """The caller's tokens, without their secrets."""
    held = call.site.store.credentials.of_reader(call.signed_in.id, *_KINDS.values())
    return Tokens(items=list(map(TokenOut.of, sorted(held, key=lambda token: token.created))))


@routes.add("POST", "/me/tokens", Access.READER, HTTPStatus.CREATED)
def create_token(call: Call, body: TokenIn) -> NewToken:
    """Makes a token, which lasts until it is revoked."""
    if len(list_tokens(call).items) >= _MOST_TOKENS:
        raise InvalidInputError(f"A reader may have {_MOST_TOKENS} tokens. Revoke one first.")
    kind = _KINDS[body.kind]
    secret = call.site.store.credentials.issue(call.signed_in.id, kind, call.now, body.label)
    return NewToken.of(Credential(digest(secret), kind, call.now, body.label), token=secret)


@routes.add("DELETE", "/me/tokens/{id}", Access.READER)
def revoke_token(call: Call, id: str) -> None:
    """Revokes one of the caller's tokens at once."""
    if id not in {token.id for token in list_tokens(call).items}:
        raise NotFoundError("You have no token with this id.")
    call.site.store.credentials.revoke(call.signed_in.id, id)
