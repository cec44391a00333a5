"""`deploy --domain`, and the budget, which the template cannot hold."""

import re
from types import SimpleNamespace

import boto3
import pytest
from botocore.stub import ANY, Stubber

from infra import budget, changes
from infra.domain import domain_parameters
from infra.stack import Stack


def zone(name, **config):
    created = boto3.client("route53").create_hosted_zone(
        Name=name, CallerReference=f"{name}{config}", HostedZoneConfig={"Comment": "", **config}
    )
    return created["HostedZone"]["Id"].rpartition("/")[2]


def test_a_domain_finds_the_nearest_public_zone_however_it_is_typed(emulator):
    zone("example"), zone("ws.example")
    nearest = zone("news.example")
    for typed in ("www.news.example", " https://WWW.News.Example/", "www.news.example."):
        assert domain_parameters(typed, None) == {
            "Domain": "www.news.example",
            "HostedZoneId": nearest,
            "CertificateArn": "",
        }
    assert domain_parameters("bücher.test", "arn")["Domain"] == "xn--bcher-kva.test"
    assert domain_parameters("bücher.test", "arn")["HostedZoneId"] == ""
    assert set(domain_parameters("", None).values()) == {""}
    assert set(domain_parameters(None, None).values()) == {None}


def test_the_record_that_a_certificate_waits_for_is_shown():
    record = "{Name: _a1.news.example.,Type: CNAME,Value: _b2.acm-validations.aws.}"
    event = {
        "EventId": "2",
        "LogicalResourceId": "Certificate",
        "ResourceStatus": "CREATE_IN_PROGRESS",
        "ResourceStatusReason": f"Content of DNS Record is: {record}",
    }
    waiting = SimpleNamespace(
        describe=lambda: {"StackStatus": "UPDATE_IN_PROGRESS"}, events=lambda: [event]
    )
    told = []
    changes._relay_validation_record(waiting, "1", told.append)
    assert [record in line for line in told] == [True]


@pytest.mark.parametrize(
    ("dollars", "email", "exists"),
    [(25, "ops@example.org", True), (0, "a@b", False), (25, "", False)],
)
def test_a_budget_needs_an_amount_and_someone_to_tell(monkeypatch, dollars, email, exists):
    clients = {service: boto3.client(service) for service in ("sts", "budgets")}
    monkeypatch.setattr(budget, "make_client", lambda service, config: clients[service])
    account, sent = "123456789012", {}
    clients["budgets"].meta.events.register(
        "provide-client-params.budgets.CreateBudget", lambda params, **_: sent.update(params)
    )
    with Stubber(clients["sts"]) as sts, Stubber(clients["budgets"]) as budgets:
        sts.add_response("get_caller_identity", {"Account": account})
        named = {"AccountId": account, "BudgetName": "news-us-east-1"}
        budgets.add_client_error("delete_budget", "NotFoundException", expected_params=named)
        if exists:
            created = {"AccountId": account, "Budget": ANY, "NotificationsWithSubscribers": ANY}
            budgets.add_response("create_budget", {}, created)
        budget.Budget(Stack("news")).replace(dollars, email)
        budgets.assert_no_pending_responses()
    if exists:
        assert sent["Budget"]["BudgetLimit"] == {"Amount": "25", "Unit": "USD"}
        assert re.findall(r"\w+@[\w.]+", str(sent)) == [email, email]
