"""The NEWSVANE_* variables, validated once at start."""

import os
from collections.abc import Mapping
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    IPvAnyNetwork,
    ValidationError,
)
from pydantic_core import ErrorDetails

from shared.core.errors import SettingsError

PREFIX = "NEWSVANE_"

_SECRET = {"search_url", "smtp_url"}  # settings whose values are left out of error messages
_ANY_CASE = BeforeValidator(str.lower)
_THIS_MACHINE = ip_network("127.0.0.1"), ip_network("::1")
_MAILBOX = r"[A-Za-z0-9_+-]+(\.[A-Za-z0-9_+-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"
_SENDER = rf"^({_MAILBOX}|[^<>\x00-\x1f]*<{_MAILBOX}>)$"
_Origin = Annotated[str, Field(pattern=r"^(\*|https?://[^/]+)$")]


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "newsvane"


def _without_last_slash(url: str) -> str:
    return str(HttpUrl(url)).rstrip("/")


def _split(listed: str) -> list[str]:
    return listed.replace(",", " ").split()


def _split_origins(origins: str) -> list[str]:
    return [origin.rstrip("/") for origin in _split(origins.lower())]


def _mail_server(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_whole = parts.hostname and parts.port != 0 and parts.path in ("", "/")
    except ValueError:  # its message would quote a part of the password
        is_whole = False
    if not (is_whole and url.startswith(("smtp://", "smtps://")) and unquote(url).isascii()):
        raise ValueError("write smtp://NAME:PASSWORD@HOST:PORT, with %2F for a / in the password")
    return url


class Settings(BaseModel, frozen=True):
    """docs/reference/settings.md describes each of these."""

    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=_default_data_dir
    )
    stack: str | None = None
    site_name: Annotated[str, Field(max_length=40, pattern=r"^[^\x00-\x1f]+$")] = "Newsvane"
    public: bool = False
    base_url: Annotated[str, AfterValidator(_without_last_slash)] | None = None
    registration: Annotated[Literal["invite", "open"], _ANY_CASE] = "invite"
    cors_origins: Annotated[tuple[_Origin, ...], BeforeValidator(_split_origins)] = ()
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], BeforeValidator(_split)] = _THIS_MACHINE
    # Dollars a month. It also pays for signing in, so it cannot be 0.
    visitor_budget: Annotated[float, Field(ge=1, le=1e6)] = 20
    # Under 30 days would delete articles that lists still show and readers still vote on.
    retention_days: Annotated[int, Field(ge=30)] | None = None
    full_text: bool = True
    ranker: Annotated[Literal["vane", "nootropia", "nootropia-simple"], _ANY_CASE] = "vane"
    feedback: Annotated[Literal["day", "hour", "initial", "gain"], _ANY_CASE] = "day"
    # The address of a search engine that answers with a feed, with {query} for the words.
    search_url: Annotated[str, Field(pattern=r"^https?://.*\{query\}")] | None = None
    smtp_url: Annotated[str, AfterValidator(_mail_server)] | None = None
    mail_from: Annotated[str, Field(pattern=_SENDER)] | None = None

    # The template sets these three for its functions; the command reads them from the stack.
    table: str | None = None
    bucket: str | None = None
    queue_url: str | None = None

    @property
    def sends_mail(self) -> bool:
        return bool(self.smtp_url and self.mail_from)


def load_settings(environment: Mapping[str, str] = os.environ) -> Settings:
    """Parses and validates the NEWSVANE_* variables. An empty variable counts as unset."""
    given = {
        name.removeprefix(PREFIX).lower(): value.strip()
        for name, value in environment.items()
        if name.startswith(PREFIX) and value.strip()
    }
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        raise SettingsError("; ".join(map(_error_message, error.errors()))) from None


def _error_message(error: ErrorDetails) -> str:
    name = str(error["loc"][0])
    value = "" if name in _SECRET else f"={error['input']!r}"
    return f"{PREFIX}{name.upper()}{value}: {error['msg']}"
