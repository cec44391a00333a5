"""Runs MiniStack, an AWS emulator that needs no Docker, on 127.0.0.1 until it is stopped.

Once it answers, the variables that point a client at it are printed. It keeps no data.
"""

import argparse
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import psutil
from uv import find_uv_bin

HOST = "127.0.0.1"
ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "requirements" / "ministack.txt"
# MiniStack pins its own botocore, so it cannot share Newsvane's environment.
ENVIRONMENT = ROOT / ".venv-ministack"
START_SECONDS = 60


def install() -> Path:
    """Installs MiniStack on this Python, so that its Lambdas can load what `deploy` builds."""
    python, stamp = ENVIRONMENT / "bin" / "python", ENVIRONMENT / ".ready"
    with PINS.open() as pins:
        fcntl.flock(pins, fcntl.LOCK_EX)
        wanted = f"{sys.version}\n{pins.read()}"
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing MiniStack into {ENVIRONMENT}", file=sys.stderr)
            shutil.rmtree(ENVIRONMENT, ignore_errors=True)
            uv = [find_uv_bin(), "--quiet"]
            subprocess.run([*uv, "venv", "--python", sys.executable, ENVIRONMENT], check=True)
            subprocess.run([*uv, "pip", "sync", "--python", python, PINS], check=True)
            stamp.write_text(wanted)
    return python.with_name("ministack")


def variables(port: int, scratch: str) -> dict[str, str]:
    """MiniStack's environment. Lambdas inherit it, so it omits user settings and credentials."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": scratch,
        "TMPDIR": scratch,
        "BIND_HOST": HOST,
        "MINISTACK_HOST": HOST,
        "GATEWAY_PORT": str(port),
        "IOT_MTLS_ENABLED": "0",
        "SFTP_ENABLED": "0",
        "LAMBDA_EXECUTOR": "local",
        "DOCKER_HOST": f"unix://{scratch}/no-docker",
        "AUTH": "true",  # enforces IAM
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def wait_until_listening(emulator: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while emulator.poll() is None and time.monotonic() < deadline:
        sockets = psutil.Process(emulator.pid).net_connections()
        addresses = {tuple(sock.laddr) for sock in sockets if sock.status == psutil.CONN_LISTEN}
        if exposed := [address for address in addresses if address[0] != HOST]:
            sys.exit(f"Stopping MiniStack, which listens beyond {HOST}: {exposed}")
        if (HOST, port) in addresses:
            return
        time.sleep(0.05)
    sys.exit("MiniStack did not start.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=4566)
    port = parser.parse_args().port
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit())

    command = install()
    scratch = mkdtemp(prefix="ministack-")
    emulator = subprocess.Popen(
        [command], env=variables(port, scratch), cwd=scratch, stdout=sys.stderr, process_group=0
    )
    try:
        wait_until_listening(emulator, port)
        print(
            f"export AWS_ENDPOINT_URL=http://{HOST}:{port} AWS_DEFAULT_REGION=us-east-1",
            "AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test",
            flush=True,
        )
        sys.exit(emulator.wait())
    finally:
        with suppress(ProcessLookupError):
            os.killpg(emulator.pid, signal.SIGKILL)  # its Lambdas are in its process group
        emulator.wait()
        # In the background: with a package for each Lambda, deleting can take minutes.
        subprocess.Popen(["rm", "-rf", scratch], stdout=subprocess.DEVNULL, start_new_session=True)


if __name__ == "__main__":
    main()
