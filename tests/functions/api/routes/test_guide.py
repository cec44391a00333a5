"""Runs docs/guides/api.md. A line that starts with `# →` is what the command before it prints."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from shared.core.times import system_clock
from tests.support.command import EXECUTABLE, Command
from tests.support.community import community

GUIDE = Path(__file__).parents[4] / "docs" / "guides" / "api.md"
WRITTEN_ORIGIN = "http://127.0.0.1:8000"


@pytest.mark.skipif(not all(map(shutil.which, ["curl", "jq"])), reason="It needs curl and jq.")
def test_the_guides_examples_do_what_it_says(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL))
    assert re.findall(r"\w+://[\w.:]+", script) == [WRITTEN_ORIGIN]
    path = f"{EXECUTABLE.parent}{os.pathsep}{os.environ['PATH']}"

    with community(tmp_path, system_clock) as site:
        done = subprocess.run(
            [
                "bash",
                "-euo",
                "pipefail",
                "-c",
                script.replace(WRITTEN_ORIGIN, site.stranger.origin),
            ],
            env=Command(tmp_path, PATH=path, no_proxy="*").environment,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    assert (done.returncode, done.stderr) == (0, "")
    printed, promised = done.stdout.splitlines(), re.findall("^# → (.*)", script, re.MULTILINE)
    assert promised
    assert [line for line in printed if line in promised] == promised
    assert {article.title for article in site.articles} <= set(printed)
    assert "<mark>" in done.stdout
    assert "</feed>" in done.stdout
