"""Composes and sends mail, each message as both text and HTML."""

from collections.abc import Mapping
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from shared.core.settings import Settings
from shared.core.times import to_datetime
from shared.net.mail import send_mail

# Python would fold a long link in a header into encoded words, which mail clients do not follow.
_POLICY = SMTP.clone(max_line_length=998, cte_type="7bit")


def send_letter(
    settings: Settings,
    template: str,
    context: Mapping[str, object],
    *,
    to: str,
    subject: str,
    letter_id: str,
    now: int,
    unsubscribe: str | None = None,
) -> None:
    """Raises DeliveryError. Mail services drop a repeat that has the same `letter_id`."""
    assert settings.smtp_url is not None
    assert settings.mail_from is not None
    name, _, sender = settings.mail_from.removesuffix(">").rpartition("<")
    message = EmailMessage(_POLICY)
    message["From"] = Address(name.strip(' "') or settings.site_name, addr_spec=sender)
    message["To"] = Address(addr_spec=to)
    message["Subject"] = _header_text(subject)
    message["Date"] = format_datetime(to_datetime(now))
    message["Message-ID"] = f"<{letter_id}@{sender.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    if unsubscribe:  # RFC 8058
        message["List-Unsubscribe"] = f"<{unsubscribe}>"
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    given = {**context, "name": settings.site_name, "subject": subject, "unsubscribe": unsubscribe}
    text, html = (_templates().get_template(f"{template}.{kind}") for kind in ("txt", "html"))
    # The bodies are wrapped at the usual width.
    bodies = EmailMessage(SMTP)
    bodies.set_content(text.render(given), cte="quoted-printable")
    bodies.add_alternative(html.render(given), subtype="html", cte="quoted-printable")
    message["MIME-Version"], message["Content-Type"] = "1.0", bodies["Content-Type"]
    message.set_payload(list(bodies.iter_parts()))
    send_mail(settings.smtp_url, message)


def _header_text(text: str) -> str:
    """One line. Python decodes an encoded word in a header's value, and one can hold a newline."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    return " ".join(printable.replace("=?", "= ?").split())


@cache
def _templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
