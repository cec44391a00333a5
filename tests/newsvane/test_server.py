"""`serve --host`. Whatever address a test names, the server is bound to 127.0.0.1."""

import re
import shlex
import shutil
import signal
import subprocess
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from newsvane import server
from shared.core.version import VERSION
from tests.support.command import EXECUTABLE, Command
from tests.support.http import serving

ROOT = Path(__file__).parents[2]


@pytest.fixture
def visit(store, settings, monkeypatch):
    """Returns where `serve` would listen, what it announces, and what a stranger's list gets."""
    monkeypatch.setattr(server, "scheduling", lambda *_: nullcontext())
    monkeypatch.setattr(server, "log_to_terminal", lambda: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    found = []

    def listen(site, port, host):
        def run():
            with serving(site) as stranger:
                found.append(stranger.request("GET", "/articles").status)

        found.append(host)
        return SimpleNamespace(effective_port=port, run=run)

    monkeypatch.setattr(server, "listen", listen)
    return lambda host: server.serve(store, settings, 80, found.append, host) or found


@pytest.mark.parametrize(
    ("host", "bound", "announced", "status"),
    [
        ("localhost", "127.0.0.1", "http://127.0.0.1:80", 200),
        ("[::1]", "::1", "http://[::1]:80", 200),
        ("0.0.0.0", "0.0.0.0", "http://127.0.0.1:80", 401),
        ("::", "::", "http://[::1]:80", 401),
        ("192.0.2.7", "192.0.2.7", "http://192.0.2.7:80", 401),
    ],
)
def test_listening_beyond_loopback_ends_open_reading(visit, host, bound, announced, status):
    assert visit(host) == [bound, announced, status]


def test_a_host_name_is_refused_with_the_setting_that_was_meant(tmp_path):
    refused = Command(tmp_path)("serve", "--host", "news.example.org", succeeds=False)
    assert "NEWSVANE_BASE_URL" in refused.stderr


def test_the_command_and_health_name_the_release(tmp_path):
    newsvane = Command(tmp_path)
    assert newsvane("--version").stdout == f"newsvane {VERSION}\n"
    with newsvane.serving() as visitor:
        assert visitor.get("/health") == {"status": "ok", "version": VERSION}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="Needs systemd")
def test_systemd_accepts_the_unit(tmp_path):
    unit = (ROOT / "infra/newsvane.service").read_text()
    installed = shlex.split(re.search("ExecStart=(.*)", unit)[1])[0]
    (tmp_path / "newsvane.service").write_text(unit.replace(installed, str(EXECUTABLE)))
    command = ["systemd-analyze", "verify", tmp_path / "newsvane.service"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
    assert "newsvane.service" not in checked.stderr  # a misspelt key is only a warning
