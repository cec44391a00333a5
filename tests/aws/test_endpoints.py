"""Which AWS a command talks to. No request is sent."""

from importlib.metadata import requires

import botocore.compat
import pytest

from infra.stack import Stack
from newsvane.commands.deploy import choose_stack
from shared.storage.store import open_aws


def test_the_region_is_chosen_as_the_aws_cli_chooses_it(monkeypatch):
    assert choose_stack("news", None).region == "us-east-1"  # from AWS_DEFAULT_REGION
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    assert choose_stack("news", None).region == "eu-west-1"
    assert open_aws("news", "news", "none").table.client.meta.region_name == "eu-west-1"
    assert choose_stack("news", "ap-south-1").region == "ap-south-1"


@pytest.mark.parametrize("dual_stack", ["false", "true"])
@pytest.mark.parametrize("region", ["eu-west-1", "cn-north-1", "eusc-de-east-1", "us-gov-west-1"])
def test_no_partition_of_aws_is_taken_for_an_emulator(monkeypatch, region, dual_stack):
    assert Stack("news").emulator_url.startswith("http://127.0.0.1:")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_REGION", region)
    monkeypatch.setenv("AWS_USE_DUALSTACK_ENDPOINT", dual_stack)
    assert Stack("news").emulator_url is None


def test_a_profile_from_aws_login_can_sign_its_requests():
    assert botocore.compat.EC is not None  # from awscrt
    assert any(wanted.startswith("boto3[crt]") for wanted in requires("newsvane"))
