"""TLS to a real SMTP server."""

import ssl
import subprocess
from email.message import EmailMessage

import pytest

from shared.core.errors import DeliveryError
from shared.net import mail
from tests.support.receivers import mail_server


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificate")
    command = (
        "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=Mail -keyout key.pem -out cert.pem"
        " -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context, folder / "cert.pem"


@pytest.fixture(autouse=True)
def _as_if_public(monkeypatch):
    monkeypatch.setattr(mail, "is_private_by_name", lambda url: False)


@pytest.fixture
def message():
    message = EmailMessage()
    message["From"], message["To"] = "news@example.org", "ann@example.org"
    return message


def test_a_public_server_without_tls_is_sent_nothing(message):
    with mail_server() as mailbox, pytest.raises(DeliveryError, match="encryption"):
        mail.send_mail(mailbox.url, message)
    assert not mailbox.messages


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_the_servers_certificate_is_checked(certificate, message, monkeypatch, scheme, option):
    context, file = certificate
    with mail_server(**{option: context}) as mailbox:
        url = f"{scheme}://127.0.0.1:{mailbox.port}"
        with pytest.raises(DeliveryError, match="certificate"):
            mail.send_mail(url, message)
        monkeypatch.setattr(mail, "tls_context", lambda: ssl.create_default_context(cafile=file))
        mail.send_mail(url, message)
    assert mailbox.recipients == ["ann@example.org"]
