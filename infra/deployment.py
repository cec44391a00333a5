"""Prepares a deployment: the Lambda package, the stack's parameters and the change set."""

from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from infra import changes
from infra.emulators import Emulator, expected_function_url, identify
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
    *,
    function_url: bool = False,
) -> changes.ChangeSet | None:
    """Builds and uploads the package, and returns the change set, or None if nothing would change.

    `options` are the template parameters that are not settings. An option that is None, or a
    setting whose variable is unset, keeps its current value in the stack.
    """
    stack.refuse_if_foreign()
    template = TEMPLATE.read_text(encoding="utf-8")
    settings = _setting_parameters(stack, template, environment)
    emulator = identify(stack)
    target = _target(emulator)
    bucket = CodeBucket()
    with TemporaryDirectory() as scratch:
        package = Path(scratch, "package.zip")
        build_package(target, package, tell)
        tell(f"Uploading {package.stat().st_size / 1e6:.0f} MB to {bucket.name}")
        key = bucket.upload(package)

    placement: dict[str, str | None] = {
        "CodeBucket": bucket.name,
        "CodeKey": key,
        "Architecture": target.architecture,
        "EmulatorUrl": stack.emulator_url or "",
        "FunctionUrl": None,
    }
    if emulator is Emulator.LOCALSTACK or function_url:
        known = stack.parameters().get("FunctionUrl")
        placement["FunctionUrl"] = known or expected_function_url(stack)
    return changes.propose(stack, template, {**placement, **settings, **options})


def apply(stack: Stack, change_set: changes.ChangeSet, tell: Callable[[str], None]) -> None:
    changes.execute(stack, change_set, tell)
    # The functions are told their own URL, which MiniStack draws by lot once they exist.
    parameters, address = stack.parameters(), stack.site().gateway_address
    if parameters["FunctionUrl"] not in ("", address):
        corrected = dict.fromkeys(parameters) | {"FunctionUrl": address}
        if correction := changes.propose(stack, TEMPLATE.read_text("utf-8"), corrected):
            changes.execute(stack, correction, tell)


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


def _target(emulator: Emulator | None) -> Target:
    if emulator is None:
        return Target()
    return Target.local_processes() if emulator is Emulator.MINISTACK else Target.local_containers()
