"""Runs the real command in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.http import Client

EXECUTABLE = Path(sys.executable).with_name("newsvane")


class Command:
    def __init__(self, data_dir, **variables):
        self.environment = {**os.environ, "NEWSVANE_DATA_DIR": str(data_dir), **variables}

    def __call__(self, *arguments, succeeds=True):
        done = subprocess.run(
            [EXECUTABLE, *map(str, arguments)], env=self.environment, capture_output=True, text=True
        )
        assert (done.returncode == 0) == succeeds, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    @contextmanager
    def serving(self, stop=signal.SIGINT):
        command = [EXECUTABLE, "serve", "--port", "0"]
        with subprocess.Popen(
            command, env=self.environment, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                self.server = server
                yield Client(re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0])
            finally:
                server.send_signal(stop)
                # The scheduler shares the pipe, so this also waits for it to end.
                log = server.communicate(timeout=60)[1]
        assert "Traceback" not in log, log
