"""Hands a message to the operator's SMTP server."""

import smtplib
from contextlib import closing, suppress
from email.message import EmailMessage
from urllib.parse import unquote, urlsplit

from shared.core.errors import DeliveryError
from shared.net.addresses import is_private_by_name
from shared.net.fetching import tls_context

_SECONDS = 10  # for each step of the conversation
_PORTS = {"smtp": 587, "smtps": 465}


def send_mail(server_url: str, message: EmailMessage) -> None:
    """Raises DeliveryError. Only a server on a private network may do without encryption."""
    url = urlsplit(server_url)
    host, port = url.hostname or "", url.port or _PORTS[url.scheme]
    try:
        with closing(_connect(url.scheme, host, port)) as server:
            if url.scheme == "smtp" and not is_private_by_name(server_url):
                server.starttls(context=tls_context())
            elif url.scheme == "smtp" and url.username:
                with suppress(smtplib.SMTPNotSupportedError):
                    server.starttls(context=tls_context())
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
            server.send_message(message)
            with suppress(OSError):  # the message is accepted by now
                server.quit()
    except OSError as error:
        raise _failure(error) from None


def _connect(scheme: str, host: str, port: int) -> smtplib.SMTP:
    if scheme == "smtps":
        return smtplib.SMTP_SSL(host, port, timeout=_SECONDS, context=tls_context())
    return smtplib.SMTP(host, port, timeout=_SECONDS)


def _failure(error: OSError) -> DeliveryError:
    """In words that a reader may see, so without the server's own."""
    match error:
        case smtplib.SMTPRecipientsRefused():
            [(code, _)] = error.recipients.values()
            return DeliveryError(f"The mail server refused the address ({code}).", status=code)
        case smtplib.SMTPAuthenticationError():
            return DeliveryError("The mail server refused this site's name and password.")
        case smtplib.SMTPResponseException():
            return DeliveryError(f"The mail server refused the message ({error.smtp_code}).")
        case smtplib.SMTPNotSupportedError():
            return DeliveryError("The mail server does not offer encryption, or signing in.")
    return DeliveryError("The mail server could not be reached, or its certificate is not valid.")
