"""Prepares a deployment: the Lambda package, the stack's parameters and the change set."""

from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import urllib3

from infra import changes
from infra.package import Target, build_package
from infra.stack import VARIABLES, Stack
from infra.upload import CodeBucket
from shared.core.errors import DeployError
from shared.storage.backends.aws.client import storage_errors

TEMPLATE = Path(__file__).with_name("template.yaml")


def prepare(
    stack: Stack,
    environment: Mapping[str, str],
    options: Mapping[str, str | None],
    tell: Callable[[str], None],
) -> changes.ChangeSet | None:
    """Builds and uploads the package, and returns the change set, or None if nothing would change.

    `options` are the template parameters that are not settings. An option that is None, or a
    setting whose variable is unset, keeps its current value in the stack.
    """
    stack.refuse_if_foreign()
    template = TEMPLATE.read_text(encoding="utf-8")
    settings = _setting_parameters(stack, template, environment)
    target = _target(stack)
    bucket = CodeBucket()
    with TemporaryDirectory() as scratch:
        package = Path(scratch, "package.zip")
        build_package(target, package, tell)
        tell(f"Uploading {package.stat().st_size / 1e6:.0f} MB to {bucket.name}")
        key = bucket.upload(package)

    placement = {
        "CodeBucket": bucket.name,
        "CodeKey": key,
        "Architecture": target.architecture,
        "EmulatorUrl": stack.emulator_url or "",
    }
    return changes.propose(stack, template, {**placement, **settings, **options})


def build_into(folder: Path, tell: Callable[[str], None]) -> list[Path]:
    """Writes the template and the package for AWS, without making any AWS call."""
    template, package = folder / TEMPLATE.name, folder / "package.zip"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        template.write_bytes(TEMPLATE.read_bytes())
        build_package(Target(), package, tell)
    except OSError as error:
        raise DeployError(f"Cannot build in {folder}: {error.strerror}.") from error
    return [template, package]


def _setting_parameters(
    stack: Stack, template: str, environment: Mapping[str, str]
) -> dict[str, str | None]:
    with storage_errors(stack.subject):
        declared = stack.client.validate_template(TemplateBody=template)["Parameters"]
    keys = VARIABLES.keys() & {parameter["ParameterKey"] for parameter in declared}
    given = {key: environment.get(VARIABLES[key]) for key in keys}
    return {key: value and value.strip() for key, value in given.items()}


def _target(stack: Stack) -> Target:
    """The platform to build for: AWS, MiniStack's local processes or LocalStack's containers."""
    if stack.emulator_url is None:
        return Target()
    try:
        health = urllib3.request("GET", f"{stack.emulator_url}/_ministack/health", timeout=10)
    except urllib3.exceptions.HTTPError as error:
        raise DeployError(f"The emulator at {stack.emulator_url} does not answer.") from error
    return Target.local_processes() if health.status == 200 else Target.local_containers()
