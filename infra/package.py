"""Builds the one zip that every function runs from. The same sources give the same bytes."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from uv import find_uv_bin

from shared.core.errors import DeployError

PINS = Path(__file__).with_name("requirements.txt")
LAMBDA_PYTHON = "3.13"  # as in the template
MAX_UNZIPPED_BYTES = 250 * 1024 * 1024  # Lambda's limit

_OWN_PYTHON = sysconfig.get_python_version()
_SOURCES = [Path(__file__).parent.with_name(name) for name in ("functions", "shared")]
# It writes beside itself. With -E, the copy in the working folder is the one that runs.
_TEMPLATING = "functions.api.pages.templating"
_WHEEL_PLATFORMS = {"arm64": "aarch64-manylinux_2_34", "x86_64": "x86_64-manylinux_2_34"}
_NEVER_IMPORTED = ("bin", "*/**/tests")
# The botocore service models to keep. It ships some 400, and lists them all for its first client.
_SERVICES = {"dynamodb", "s3", "sqs"}


class Target(NamedTuple):
    python: str = LAMBDA_PYTHON
    architecture: str = "arm64"
    native: bool = False  # build for this machine's OS instead of Lambda's Linux

    @classmethod
    def local_containers(cls) -> "Target":
        return cls(architecture="arm64" if platform.machine() in {"arm64", "aarch64"} else "x86_64")

    @classmethod
    def local_processes(cls) -> "Target":
        return cls.local_containers()._replace(python=_OWN_PYTHON, native=True)


def build_package(target: Target, destination: Path, tell: Callable[[str], None]) -> None:
    compiler = _find_python(target.python)
    if compiler is None:
        tell(f"Found no Python {target.python} to compile with, so functions will start slower.")
    shutil.copyfile(_dependencies(target, compiler, tell), destination)
    with TemporaryDirectory() as scratch:
        stage_sources(scratch)
        _add_folder(Path(scratch), destination, compiler)
    if (size := unzipped_size(destination)) > MAX_UNZIPPED_BYTES:
        raise DeployError(f"The package has {size:,} bytes; Lambda takes {MAX_UNZIPPED_BYTES:,}.")


def stage_sources(folder: str) -> None:
    """Copies the functions' own code to the folder, and compiles its templates there."""
    for source in _SOURCES:
        unwanted = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(source, Path(folder, source.name), ignore=unwanted)
    _run([sys.executable, "-E", "-B", "-m", _TEMPLATING], "compile the templates", folder)


def unzipped_size(package: Path) -> int:
    with ZipFile(package) as archive:
        return sum(entry.file_size for entry in archive.infolist())


def _dependencies(target: Target, compiler: str | None, tell: Callable[[str], None]) -> Path:
    """A zip of the pinned requirements alone. The latest one for each target is cached."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "newsvane"
    system = sys.platform if target.native else "lambda"
    stem = f"{system}-{target.architecture}-{target.python}"
    recipe = PINS.read_bytes() + Path(__file__).read_bytes() + bytes([compiler is None])
    cached = cache / f"{stem}-{hashlib.sha256(recipe).hexdigest()[:16]}.zip"
    if cached.exists():
        return cached

    tell(f"Packing the dependencies for Python {target.python} on {target.architecture}")
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as scratch:
        folder, draft = Path(scratch, "installed"), Path(scratch, "draft.zip")
        _install(target, folder)
        _add_folder(folder, draft, compiler)
        for outdated in cache.glob(f"{stem}-*.zip"):
            outdated.unlink(missing_ok=True)
        return draft.replace(cached)


def _install(target: Target, folder: Path) -> None:
    command = [find_uv_bin(), "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:"]
    command += [f"--python={sys.executable}", f"--python-version={target.python}"]
    if not target.native:
        command.append(f"--python-platform={_WHEEL_PLATFORMS[target.architecture]}")
    _run([*command, f"--target={folder}", "--requirements", str(PINS)], "install the dependencies")
    for pattern in _NEVER_IMPORTED:
        for unused in list(folder.glob(pattern)):
            shutil.rmtree(unused, ignore_errors=True)
    for service in list(folder.glob("botocore/data/*/")):
        if service.name not in _SERVICES:
            shutil.rmtree(service)


def _find_python(version: str) -> str | None:
    """Finds or downloads this Python version, as Lambda ignores bytecode compiled by any other."""
    if version == _OWN_PYTHON:
        return sys.executable
    where = "import sys; print(sys._base_executable)"
    command = [find_uv_bin(), "run", "--no-project", f"--python={version}", "python", "-c", where]
    found = subprocess.run(command, capture_output=True, text=True)
    return found.stdout.strip() if found.returncode == 0 else None


def _add_folder(folder: Path, package: Path, compiler: str | None) -> None:
    if compiler is not None:
        # A zip's timestamps are too coarse for Python's usual check that bytecode is up to date.
        options = ["-q", "-j0", "--invalidation-mode=unchecked-hash", "-s", str(folder)]
        _run([compiler, "-I", "-m", "compileall", *options, str(folder)], "compile the package")
    with ZipFile(package, "a") as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = ZipInfo(path.relative_to(folder).as_posix())
            entry.external_attr = 0o100644 << 16  # Lambda reads files as another user
            archive.writestr(entry, path.read_bytes(), ZIP_DEFLATED, compresslevel=1)


def _run(command: list[str], purpose: str, within: str | None = None) -> None:
    done = subprocess.run(command, cwd=within, capture_output=True, text=True)
    if done.returncode:
        raise DeployError(f"Could not {purpose}:\n{done.stdout}{done.stderr}".rstrip())
