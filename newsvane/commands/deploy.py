import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.terminal import tell
from shared.core.errors import InvalidInputError
from shared.core.times import system_clock

if TYPE_CHECKING:
    from infra.changes import ChangeSet
    from infra.stack import Site, Stack

DEFAULT_STACK = "newsvane"

StackName = Annotated[
    str | None,
    typer.Option(help="The stack's name.", show_default=f"NEWSVANE_STACK, or {DEFAULT_STACK}"),
]
Region = Annotated[str | None, typer.Option(help="By default, the one that the AWS CLI uses.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def deploy(
    stack: StackName = None,
    region: Region = None,
    domain: Annotated[
        str | None, typer.Option(help="The site's own host name. An empty one removes it.")
    ] = None,
    certificate: Annotated[
        str | None, typer.Option(metavar="ARN", help="For the domain, in place of a new one.")
    ] = None,
    alarm_email: Annotated[
        str | None, typer.Option(help="Who is told of alarms. An empty address tells nobody.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(min=0, help="Alarm above so many dollars a month, at first 25.")
    ] = None,
    table_units_per_second: Annotated[
        int | None, typer.Option(min=200, help="The table's limit, at first 500.")
    ] = None,
    requests_per_second: Annotated[
        int | None, typer.Option(min=1, help="The gateway's limit, at first 10.")
    ] = None,
    api_concurrency: Annotated[
        int | None, typer.Option(min=0, help="Reserve so many API processes, and allow no more.")
    ] = None,
    function_url: Annotated[
        bool, typer.Option("--function-url", help="On MiniStack, deploy as on LocalStack.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    yes: Yes = False,
    build_only: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only write the template and the zip.")
    ] = None,
) -> None:
    """Create or update a stack on AWS, and print its address.

    Credentials are found as the AWS CLI finds them; AWS_ENDPOINT_URL names an emulator.

    The stack takes the options and NEWSVANE_* settings that are given now, and keeps its others.
    """
    from infra import changes, deployment
    from infra.domain import domain_parameters

    if build_only:
        print(*deployment.build_into(build_only, tell), sep="\n")
        return
    if alarm_email and "@" not in alarm_email:
        raise InvalidInputError(f"{alarm_email!r} is not an email address.")
    chosen = choose_stack(stack, region)
    options = {
        "AlarmEmail": alarm_email,
        "RequestsPerSecond": requests_per_second,
        "ApiConcurrency": api_concurrency,
        "MonthlyBudget": budget,
        "TableUnitsPerSecond": table_units_per_second,
        **domain_parameters(domain, certificate),
    }
    given = {key: None if value is None else str(value) for key, value in options.items()}
    change_set = deployment.prepare(chosen, os.environ, given, tell, function_url=function_url)
    if change_set is None:
        tell(f"{chosen.subject} is up to date.")
    else:
        _show(chosen, change_set)
        asks = sys.stdin.isatty() and not yes
        if dry_run or (asks and not typer.confirm("Go on?", default=True, err=True)):
            changes.discard(chosen, change_set)
            tell("Nothing was changed.")
            raise typer.Exit(0 if dry_run else 1)
        tell("Waiting for CloudFormation")
        deployment.apply(chosen, change_set, tell)
        if alarm_email:
            tell(f"Alarms reach {alarm_email} once the link that AWS sends there is followed.")
    if not dry_run:
        site = chosen.site()
        _welcome(chosen, site)
        _set_budget(chosen, site)


def choose_stack(name: str | None, region: str | None) -> "Stack":
    from infra.stack import Stack
    from shared.core.settings import load_settings

    settings = load_settings()  # reports a bad setting now, before the Lambdas fail on it
    if region:
        os.environ["AWS_REGION"] = region
    return Stack(name or settings.stack or DEFAULT_STACK)


def _show(stack: "Stack", change_set: "ChangeSet") -> None:
    tell(f"Changes to stack {stack.name} in {stack.region}:")
    width = max((len(change.resource) for change in change_set.changes), default=0)
    for action, resource, kind in sorted(change_set.changes):
        tell(f"  {action:7} {resource:{width}} {kind}")


def _welcome(stack: "Stack", site: "Site") -> None:
    from shared.services.accounts.auth import Accounts, invitation_link

    for variable, value in site.environment.items():
        if value:
            tell(f"  {variable}={value}")
    tell(f"To work on it: export NEWSVANE_STACK={stack.name} AWS_REGION={stack.region}")
    address, gateway, values = site.address, site.gateway_address, site.values
    if values["Domain"] and not values["HostedZoneId"]:
        tell(f"Add this DNS record: {values['Domain']} CNAME {values.get('DomainTarget')}")
    elif not values["Domain"] and address != gateway:
        tell(f"Its own address must lead to {gateway}")
    if code := Accounts(site.open_store(), system_clock()).invite_first_admin():
        tell(f"Become its first administrator at {invitation_link(address, code)}")
    print(address)


def _set_budget(stack: "Stack", site: "Site") -> None:
    from infra.budget import Budget

    if site.emulator_url:  # neither emulator has AWS Budgets
        return
    values = site.values
    Budget(stack).replace(int(values["MonthlyBudget"]), values["AlarmEmail"])
    if not values["AlarmEmail"]:
        tell("Nobody is told of errors or of a high bill. Give --alarm-email to change that.")
