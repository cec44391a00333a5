"""The IAM policy that operators are given, against AWS's own lists as cfn-lint ships them."""

import json
from fnmatch import fnmatchcase

import pytest
from cfnlint.data import AdditionalSpecs
from cfnlint.helpers import load_resource

from infra.deployment import TEMPLATE

POLICY = TEMPLATE.with_name("deploy-policy.json").read_text()
ACTIONS = [action for rule in json.loads(POLICY)["Statement"] for action in rule["Action"]]
MANAGED_POLICY_CHARACTERS = 6144


def test_every_action_exists_and_the_policy_fits():
    services = load_resource(AdditionalSpecs, "Policies.json")
    known = [f"{name}:{action}" for name, about in services.items() for action in about["Actions"]]
    unknown = [ours for ours in ACTIONS if not any(fnmatchcase(k, ours.lower()) for k in known)]
    assert unknown == []
    assert len("".join(POLICY.split())) <= MANAGED_POLICY_CHARACTERS


@pytest.mark.slow
def test_its_holder_deploys_to_a_domain_and_destroys(stack):
    if stack.on_localstack:
        pytest.skip("Free LocalStack has neither IAM nor the gateway that a domain leads to")
    iam, stack.name = stack.client("iam"), f"newsvane-{stack.name}"
    iam.create_user(UserName=stack.name)
    key = iam.create_access_key(UserName=stack.name)["AccessKey"]
    holder = stack.command(
        AWS_ACCESS_KEY_ID=key["AccessKeyId"], AWS_SECRET_ACCESS_KEY=key["SecretAccessKey"]
    )
    assert "AccessDenied" in holder("deploy", "--yes", succeeds=False).stderr

    policy = iam.create_policy(PolicyName=stack.name, PolicyDocument=POLICY)["Policy"]["Arn"]
    iam.attach_user_policy(UserName=stack.name, PolicyArn=policy)
    said = holder("deploy", "--yes", "--domain", "news.elsewhere.test").stderr
    assert "Add     Certificate" in said
    [domain] = stack.client("apigatewayv2").get_domain_names()["Items"]
    [served] = domain["DomainNameConfigurations"]
    assert served["CertificateArn"] == stack.resource("Certificate")
    assert f"news.elsewhere.test CNAME {served['ApiGatewayDomainName']}" in said
    holder("destroy", "--delete-data", "--yes")
