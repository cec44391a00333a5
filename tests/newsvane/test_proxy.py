"""Signing in through a real nginx, over TLS, with the configuration that operators are given."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
import urllib3
from msgspec.structs import replace

from functions.api.http.calls import Site
from shared.services.accounts.auth import Accounts
from shared.storage.readers import passwords
from tests.functions.api.pages.visitor import PASSWORD, Visitor
from tests.support.http import serving
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
_PLACES = [str(ROOT / ".venv-nginx/usr/sbin"), os.environ["PATH"], "/usr/sbin"]
NGINX = shutil.which("nginx", path=os.pathsep.join(_PLACES))

# What Debian's own nginx.conf has around a site, with every file moved to the test's folder.
MAIN = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    access_log access.log;
    gzip on;
    include site.conf;
}
"""

pytestmark = [
    pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="Needs nginx. See .ci/run"),
    pytest.mark.usefixtures("quick_hashing"),
]


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def configure(folder, upstream, tls, plain):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    site = (ROOT / "infra/nginx.conf").read_text()
    for theirs, ours in {
        "http://127.0.0.1:8000": upstream,
        "listen 443": f"listen 127.0.0.1:{tls}",
        "listen 80": f"listen 127.0.0.1:{plain}",
        "/etc/letsencrypt/live/news.example.org": str(folder),
    }.items():
        assert theirs in site
        site = site.replace(theirs, ours)
    (folder / "site.conf").write_text(site)
    (folder / "nginx.conf").write_text(MAIN)


@pytest.fixture
def visitor_at(store, settings, clock, tmp_path):
    """Makes browsers that trust the proxy's certificate, each with a loopback address."""
    tls, plain = free_ports()
    origin = f"https://127.0.0.1:{tls}"
    Accounts(store, clock(), is_open=True).register("Ines", PASSWORD, None)

    def visitor(address):
        browser = Visitor(origin)
        browser._pool = urllib3.PoolManager(
            retries=False, ca_certs=tmp_path / "fullchain.pem", source_address=(address, 0)
        )
        return browser

    with serving(
        Site(store, settings.model_copy(update={"base_url": origin}), clock, True)
    ) as site:
        configure(tmp_path, site.origin, tls, plain)
        command = [NGINX, "-p", tmp_path, "-e", "stderr", "-c", tmp_path / "nginx.conf"]
        with psutil.Popen(command) as nginx:
            try:
                eventually(lambda: len(nginx.net_connections()) == 2)
                assert {listener.laddr.ip for listener in nginx.net_connections()} == {"127.0.0.1"}
                yield visitor
            finally:
                nginx.terminate()


def test_a_session_lives_in_a_secure_cookie_from_signing_in_to_signing_out(visitor_at, tmp_path):
    ines = visitor_at("127.0.0.2")
    assert ines.open("/").path == "/sign-in"
    signed_in = ines.request("/sign-in", "POST", {"name": "Ines", "password": PASSWORD})
    cookie, *attributes = signed_in.headers["Set-Cookie"].split("; ")
    assert cookie.startswith("__Host-newsvane=nvs_")
    assert {"Secure", "HttpOnly", "SameSite=Lax", "Path=/"} <= set(attributes)

    address = ines.open("/subscribe?list=for-you").press("Make a private address").secret
    assert visitor_at("127.0.0.3").request(address).status == 200
    assert "nvf_" not in (tmp_path / "access.log").read_text()

    def encoding(path):
        headers = {"Cookie": cookie, "Accept-Encoding": "gzip"}
        response = ines._pool.request("GET", ines.origin + path, headers=headers)
        return response.status, response.headers.get("Content-Encoding")

    assert [encoding("/account"), encoding("/static/any/site.js")] == [(200, None), (200, "gzip")]

    assert "You are signed out" in ines.open("/account").press("Sign out").text
    ines.cookie = cookie
    assert ines.open("/account").path.startswith("/sign-in")


def test_one_visitors_failures_lock_out_nobody_else(visitor_at, monkeypatch):
    quick = replace(passwords._NO_PASSWORD, cost=passwords._COST)  # for unknown names
    monkeypatch.setattr(passwords, "_NO_PASSWORD", quick)
    guesser = visitor_at("127.0.0.2")

    def guess(number):
        fields = {"name": f"name {number}" if number > 20 else "Ines", "password": "a guess"}
        lie = {"X-Forwarded-For": f"192.0.2.{number % 250}"}
        url = f"{guesser.origin}/sign-in"
        return guesser._pool.request("POST", url, fields=fields, headers=lie).status

    assert [guess(number) for number in range(301)][-2:] == [401, 429]
    assert visitor_at("127.0.0.3").sign_in("Ines", at="/account").path == "/account"
