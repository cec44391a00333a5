"""Debian's Miniflux on a PostgreSQL of its own, as a peer. It needs Debian, or a system like it.

miniflux.prepare()  # first thing in main(): it starts the program again
with miniflux.running() as peer:
    peer.subscribe(feeds)
    peer.refresh()
"""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from signal import SIGINT
from tempfile import TemporaryDirectory
from time import monotonic, sleep

import psutil
import urllib3

from shared.feeds.opml import write_opml
from shared.storage.content.feeds import Subscription

NAME, PASSWORD = "admin", "only on loopback"
# For its own API. A password would have it run bcrypt for every request.
API_KEY = {"X-Auth-Token": "only-on-loopback"}

_UNPACKED = Path(__file__).parents[1] / ".venv-miniflux"
_PROGRAM = _UNPACKED / "usr/bin/miniflux"
_SOURCE = (
    "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] "
    "http://deb.debian.org/debian trixie main"
)
_SETTINGS = {
    "RUN_MIGRATIONS": "1",
    "CREATE_ADMIN": "1",
    "ADMIN_USERNAME": NAME,
    "ADMIN_PASSWORD": PASSWORD,
    "DISABLE_SCHEDULER_SERVICE": "1",
    "LOG_LEVEL": "error",
    # Its fastest, of the settings tried.
    "BATCH_SIZE": "1000",
    "WORKER_POOL_SIZE": "4",
    "DATABASE_MIN_CONNS": "20",
}
_START_SECONDS = 60


def prepare() -> None:
    """Gets Miniflux, and restarts this program in a network namespace that has only loopback.

    Miniflux fetches icons, and would otherwise ask the hosts that the feeds name.
    """
    if not _is_isolated():
        _unpack()
        as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
        script = 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"'
        again = ["sh", "-c", script, "sh", sys.executable, *sys.orig_argv[1:]]
        os.execvp("unshare", ["unshare", "--net", *as_user, *again])


class Miniflux:
    def __init__(self, database: str, port: int) -> None:
        self.origin = f"http://127.0.0.1:{port}"
        self.environment = _SETTINGS | {
            "DATABASE_URL": database,
            "LISTEN_ADDR": f"127.0.0.1:{port}",
        }
        self.processes: list[psutil.Process] = []  # PostgreSQL, then Miniflux
        self._database = database

    def api(self, method: str, path: str, body: bytes | None = None) -> urllib3.BaseHTTPResponse:
        answer = urllib3.request(method, f"{self.origin}/v1{path}", body=body, headers=API_KEY)
        assert answer.status < 400, answer.data
        return answer

    def sql(self, statement: str) -> str:
        command = [_postgres("psql"), "-X", "-At", "-c", statement, self._database]
        return subprocess.check_output(command, text=True).strip()

    def subscribe(self, feeds: Iterable[Subscription]) -> None:
        self.api("POST", "/import", write_opml(feeds))

    def refresh(self) -> None:
        """Polls every feed once, in a process of its own, which cpu_seconds() does not count."""
        self.sql("UPDATE feeds SET next_check_at = now() - interval '1 hour'")
        subprocess.run(self.refresh_command, env=self.environment, check=True)

    @property
    def refresh_command(self) -> list[str]:
        return [str(_PROGRAM), "-refresh-feeds"]

    def count(self) -> int:
        return int(self.sql("SELECT count(*) FROM entries"))

    def cpu_seconds(self) -> float:
        """So far, of its server and of PostgreSQL."""
        return sum(map(cpu_seconds, self.processes))


@contextmanager
def running() -> Iterator[Miniflux]:
    """A new, empty Miniflux."""
    assert _is_isolated(), "Call prepare() first."
    with TemporaryDirectory() as folder, ExitStack() as started:
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        create = [_postgres("initdb"), "-D", folder, "-U", NAME, "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(create, check=True, **options)

        database_port, port = _free_ports()
        database = f"postgres://{NAME}@127.0.0.1:{database_port}/postgres?sslmode=disable"
        peer = Miniflux(database, port)
        serve = [_postgres("postgres"), "-D", folder, "-h", "127.0.0.1", "-k", "", "-p"]
        serve += [str(database_port), "--log_min_messages=panic"]
        peer.processes.append(started.enter_context(_server(serve, database_port, **options)))
        ready = [_postgres("pg_isready"), "--quiet", "--dbname", database]
        while subprocess.run(ready, check=False).returncode == 1:  # it is still starting
            sleep(0.05)
        peer.processes.append(
            started.enter_context(_server([str(_PROGRAM)], port, env=peer.environment))
        )
        peer.sql(
            "UPDATE integrations SET googlereader_enabled = true, googlereader_username = username,"
            " googlereader_password = password FROM users WHERE users.id = user_id"
        )
        peer.sql(
            "INSERT INTO api_keys (user_id, token, description)"
            f" SELECT id, '{API_KEY['X-Auth-Token']}', 'benchmark' FROM users"
        )
        yield peer


def cpu_seconds(process: psutil.Process) -> float:
    """Of a process and its descendants, living or ended."""
    total = 0.0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


@contextmanager
def _server(command: list[str], port: int, **options: object) -> Iterator[psutil.Process]:
    with psutil.Popen(command, **options) as server:
        try:
            deadline = monotonic() + _START_SECONDS
            while not (addresses := _listening(server)):
                assert server.poll() is None, f"{command[0]} has stopped."
                assert monotonic() < deadline, f"{command[0]} does not listen."
                sleep(0.05)
            assert addresses == {("127.0.0.1", port)}, addresses
            yield server
        finally:
            with suppress(psutil.NoSuchProcess):
                server.send_signal(SIGINT)


def _listening(server: psutil.Process) -> set[tuple[str, int]]:
    return {tuple(c.laddr) for c in server.net_connections() if c.status == psutil.CONN_LISTEN}


def _free_ports() -> tuple[int, int]:
    address = "127.0.0.1", 0
    with socket.create_server(address) as first, socket.create_server(address) as second:
        return first.getsockname()[1], second.getsockname()[1]


def _is_isolated() -> bool:
    return [name for name, link in psutil.net_if_stats().items() if link.isup] == ["lo"]


def _postgres(program: str) -> str:
    if found := sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}")):
        return str(found[-1])
    sys.exit("Miniflux needs PostgreSQL: apt-get install postgresql")


def _unpack() -> None:
    """Only unpacked, with package lists of its own, so that the system stays as it is."""
    if _PROGRAM.exists():
        return
    with TemporaryDirectory() as folder:
        Path(folder, "lists/partial").mkdir(parents=True)
        Path(folder, "sources.list").write_text(_SOURCE)
        apt = [
            *("apt-get", "-qq", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"),
            *(f"-oDir::Etc::SourceList={folder}/sources.list", "-oDir::Etc::SourceParts=-"),
        ]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", "miniflux"], cwd=folder, check=True)
        [package] = Path(folder).glob("miniflux_*.deb")
        subprocess.run(["dpkg-deb", "--extract", package, _UNPACKED], check=True)
