"""Fetching from a real HTTPS server, whose certificates OpenSSL makes."""

import ssl
import subprocess

import pytest

from shared.core.errors import FeedError
from shared.net import fetching
from tests.support.feed_server import FeedServer

HOST = "xn--bcher-kva.example"
# Its constraints are not marked critical, as in some old roots. Strict verification refuses that.
CONFIG = f"""
[req]
distinguished_name = name
[name]
[root]
basicConstraints = CA:true
[server]
subjectAltName = DNS:{HOST}
"""


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    (folder / "config").write_text(CONFIG)
    key = "-config config -nodes -newkey rsa:2048"
    for command in (
        f"req -x509 {key} -extensions root -subj /CN=Root -keyout root.key -out root.pem",
        f"req {key} -subj /CN=Server -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA root.pem -CAkey root.key -set_serial 2 -sha256"
        " -extfile config -extensions server -out server.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def secure(certificates):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
    fetching.tls_context.cache_clear()
    with FeedServer(tls=context) as server:
        server.serve("/feed", "news")
        yield server
    fetching.tls_context.cache_clear()


@pytest.fixture
def trusted(certificates, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "root.pem"))


def body_of(server, host=HOST, path="/feed"):
    address = f"https://{host}:{server.port}{path}"
    with fetching.fetch(address, resolve=lambda *_: ["127.0.0.1"]).download.file as file:
        return file.read()


@pytest.mark.parametrize("host", [HOST, "bücher.example"])
def test_a_feed_arrives_through_a_redirect(secure, trusted, host):
    secure.redirect("/old", "/feed")
    assert body_of(secure, host, "/old") == b"news"
    assert secure.requests[-1][1]["Host"] == f"{HOST}:{secure.port}"


def test_an_old_root_is_accepted_under_the_defaults_of_python_3_13(secure, trusted, monkeypatch):
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    monkeypatch.setattr(ssl, "create_default_context", lambda: context)
    assert body_of(secure) == b"news"


def test_an_unknown_issuer_is_refused(secure):
    with pytest.raises(FeedError, match=r"certificate is not valid: .*issuer"):
        body_of(secure)
    assert not secure.requests


def test_another_hosts_certificate_is_refused(secure, trusted):
    with pytest.raises(FeedError, match="certificate is not valid: Hostname mismatch"):
        body_of(secure, "other.example")
    assert not secure.requests
