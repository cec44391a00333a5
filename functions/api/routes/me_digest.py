"""A reader's digest by mail."""

from urllib.parse import urlsplit

from msgspec.structs import asdict
from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import Change
from shared.core.errors import InvalidInputError
from shared.models.notifications.digests import DigestOptions, Frequency, ListName
from shared.services.notifications import digests
from shared.services.schemas import Timestamp

routes = Routes()


class DigestChoices(BaseModel):
    frequency: Frequency = "daily"
    weekday: int = Field(0, ge=0, le=6, description="Of a weekly digest. 0 is Monday.")
    hour: int = Field(7, ge=0, le=23)
    time_zone: str = Field("UTC", max_length=64, examples=["Europe/Athens"])
    list: ListName = "for-you"
    searches: bool = Field(True, description="Whether it has new matches of saved searches.")


class DigestIn(DigestChoices, Change):
    address: str = Field(max_length=digests.MAX_ADDRESS_LENGTH, examples=["ann@example.org"])
    resend: bool = Field(False, description="Sends an unconfirmed address a new link.")


class DigestOut(DigestChoices):
    available: bool = Field(description="Whether this site can send mail.")
    address: str | None = None
    confirmed: bool = False
    last_sent: Timestamp | None = None
    error: str | None = Field(None, description="Why the last digest was not sent.")


@routes.add("GET", "/me/digest", Access.READER)
def get_digest(call: Call) -> DigestOut:
    """The caller's digest. Without an address, none is sent."""
    shown: dict[str, object] = {"available": call.site.settings.sends_mail}
    if digest := call.site.store.digests.get(call.signed_in.id):
        _, subscription, mailing = digest
        shown |= asdict(subscription.options) | {
            "address": subscription.address,
            "confirmed": subscription.confirmation is None,
            "last_sent": mailing.sent_at,
            "error": mailing.error,
        }
    return DigestOut.model_validate(shown)


@routes.add("PUT", "/me/digest", Access.READER)
def set_digest(call: Call, body: DigestIn) -> DigestOut:
    """Sets the digest. A new address is sent a link, and no digest until that is followed."""
    site, options = call.site, DigestOptions(**body.model_dump(exclude={"address", "resend"}))
    digests.subscribe(
        site.store,
        site.settings,
        call.signed_in,
        body.address,
        options,
        _trusted_base_url(call),
        call.now,
        resend=body.resend,
    )
    return get_digest(call)


@routes.add("DELETE", "/me/digest", Access.READER)
def delete_digest(call: Call) -> None:
    """Stops the digest, and forgets the address. Safe to retry."""
    call.site.store.digests.remove(call.signed_in.id)


def _trusted_base_url(call: Call) -> str:
    """A caller can send any Host header, and must not choose where our mail's links lead."""
    settings = call.site.settings
    is_own = urlsplit(call.base_url).hostname in ("localhost", "127.0.0.1", "::1")
    if settings.sends_mail and not (settings.base_url or is_own):
        raise InvalidInputError("This site cannot send mail until NEWSVANE_BASE_URL is set.")
    return call.base_url
