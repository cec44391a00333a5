import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import boto3
import pytest
from cfnlint.decode import cfn_yaml

from infra import changes
from infra.deployment import TEMPLATE
from infra.package import LAMBDA_PYTHON, PINS, Target, build_package, unzipped_size
from infra.stack import VARIABLES, Stack
from shared.core.errors import DeployError
from tests.support.command import Command

ROOT = Path(__file__).parents[2]

# Imports every module, so that a dependency that is only imported late is missed here too.
IMPORT_EVERYTHING = """
import importlib, pathlib, sys
for path in [*pathlib.Path("functions").rglob("*.py"), *pathlib.Path("shared").rglob("*.py")]:
    if path.parent.name.isidentifier():  # compiled templates are no modules of ours
        importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
for handler in sys.argv[1:]:
    module, _, name = handler.rpartition(".")
    assert callable(getattr(sys.modules[module], name))
"""


@pytest.fixture(scope="module")
def template():
    return cfn_yaml.load(str(TEMPLATE))


def names(requirements):
    found = (re.match(r"[\w.-]+", line) for line in requirements)
    return {re.sub(r"[_.]", "-", name[0].lower()) for name in found if name}


def test_every_setting_reaches_the_functions(template):
    given = template["Globals"]["Function"]["Environment"]["Variables"]
    assert given["NEWSVANE_BASE_URL"]["Fn::If"][1] == {"Ref": "BaseUrl"}
    for key in VARIABLES.keys() - {"BaseUrl", "DataDir", "Stack"}:
        output = template["Outputs"].get(key)
        assert given[VARIABLES[key]] == (output["Value"] if output else {"Ref": key})


def test_the_lambda_pins_are_the_tested_ones_and_cover_the_dependencies():
    pins = PINS.read_text().splitlines()
    tested = (ROOT / "requirements" / "dev.txt").read_text().splitlines()
    left_out = (ROOT / "requirements" / "not-in-lambda.txt").read_text().splitlines()
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {pin.split()[0] for pin in pins} <= {pin.split()[0] for pin in tested}, "make pins"
    assert names(wanted) <= names(pins) | names(left_out), "make pins"


@pytest.mark.aws
def test_the_package_is_complete_small_and_reproducible(template, tmp_path):
    package, again = tmp_path / "package.zip", tmp_path / "again.zip"
    for destination in (package, again):
        build_package(Target.local_processes(), destination, print)
    assert package.read_bytes() == again.read_bytes()
    assert unzipped_size(package) < 220e6
    assert template["Globals"]["Function"]["Runtime"] == f"python{LAMBDA_PYTHON}"

    with ZipFile(package) as archive:
        archive.extractall(tmp_path / "task")
        packed = {PurePosixPath(name) for name in archive.namelist()}
    own = {name.suffix for name in packed if name.parts[0] in ("functions", "shared")}
    assert own >= {".pyc", ".html", ".css", ".js", ".svg", ".xz"}  # the last is WordNet's table
    resources = (resource["Properties"] for resource in template["Resources"].values())
    handlers = [properties["Handler"] for properties in resources if "Handler" in properties]
    subprocess.run(
        [sys.executable, "-S", "-c", IMPORT_EVERYTHING, *handlers],
        cwd=tmp_path / "task",
        env={"NEWSVANE_DATA_DIR": str(tmp_path / "data")},
        check=True,
    )


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--stack", "my_news", "deploy"], {}, "'my_news' cannot name a stack"),
        (["deploy"], {"NEWSVANE_RANKER": "best"}, "NEWSVANE_RANKER='best'"),
        (["deploy", "--alarm-email", "ada"], {}, "'ada' is not an email address"),
        (["deploy", "--domain", "news"], {}, "'news' is not a host name"),
        (["deploy", "--domain", "example.org/news"], {}, "is not a host name"),
        (["deploy", "--build-only", "/dev/null/out"], {}, "Cannot build in /dev/null/out"),
        (["deploy"], {"AWS_MAX_ATTEMPTS": "1"}, "Stack newsvane: Could not connect"),
        (
            ["deploy"],
            {"NEWSVANE_STACK": "news", "AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""},
            "Stack news: found no AWS credentials",
        ),
    ],
)
def test_a_deployment_that_cannot_start_says_why(tmp_path, arguments, variables, cause):
    assert cause in Command(tmp_path, **variables)(*arguments, succeeds=False).stderr


def test_a_missing_stack_or_a_stranger_is_named_and_left_alone(emulator, tmp_path):
    newsvane, cloudformation = Command(tmp_path), boto3.client("cloudformation")
    missing = newsvane("--stack", "shop", "readers", "list", succeeds=False)
    assert "no stack named shop in us-east-1" in missing.stderr

    shop = {"Resources": {"Orders": {"Type": "AWS::SQS::Queue"}}}
    cloudformation.create_stack(StackName="shop", TemplateBody=json.dumps(shop))
    for command in ("deploy", "destroy"):
        refused = newsvane(command, "--stack", "shop", "--yes", succeeds=False)
        assert "is not Newsvane's" in refused.stderr
    elsewhere = newsvane("destroy", "--stack", "other", "--region", "eu-west-1", succeeds=False)
    assert "no stack named other in eu-west-1" in elsewhere.stderr
    cloudformation.delete_stack(StackName="shop")


def test_a_failed_creation_is_explained_and_can_be_tried_again(emulator):
    stack = Stack("second-try")

    def deploy(resource):
        template = json.dumps({"Resources": {"Part": resource}})
        changes.execute(stack, changes.propose(stack, template, {}))

    of_no_function = {"AuthType": "AWS_IAM", "TargetFunctionArn": "absent"}
    with pytest.raises(DeployError, match=r"ROLLBACK_COMPLETE\.\nPart: .*\nNothing was kept"):
        deploy({"Type": "AWS::Lambda::Url", "Properties": of_no_function})
    deploy({"Type": "AWS::SQS::Queue"})
    assert stack.describe()["StackStatus"] == "CREATE_COMPLETE"
    stack.client.delete_stack(StackName=stack.name)


def test_a_discarded_change_set_leaves_no_stack(emulator):
    stack = Stack("only-asking")
    template = json.dumps({"Resources": {"Part": {"Type": "AWS::SQS::Queue"}}})
    change_set = changes.propose(stack, template, {})
    assert change_set.changes == [("Add", "Part", "AWS::SQS::Queue")]
    changes.discard(stack, change_set)
    assert stack.describe() is None
