import shutil
import subprocess
import sys
from pathlib import Path

import functions

_SHOW = """
from functions.api.pages.templating import environment
print(type(environment().loader).__name__, environment().get_template("front.html").filename)
print(environment().from_string('{% import "parts/icons.html" as icons %}{{ "<" }}').render())
"""


def test_compiled_templates_are_used_without_their_sources(tmp_path):
    def python(*arguments):
        command = [sys.executable, "-E", "-B", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    shutil.copytree(Path(functions.__file__).parent, tmp_path / "functions")
    python("-m", "functions.api.pages.templating")
    shutil.rmtree(tmp_path / "functions/api/pages/templates")

    loader, filename, escaped = python("-c", _SHOW).split()
    assert (loader, escaped) == ("ModuleLoader", "&lt;")
    assert Path(filename).is_relative_to(tmp_path)
