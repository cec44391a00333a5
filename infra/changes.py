"""Creates or updates a stack through a CloudFormation change set, and deletes one."""

import secrets
import time
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from infra.stack import Stack
from shared.core.errors import DeployError
from shared.storage.backends.aws.client import storage_errors

_POLL_SECONDS = 1
# CloudFormation marks an empty change set as FAILED, with one of these phrases in its reason.
_NOTHING_TO_DO = ("didn't contain changes", "No updates are to be performed")
_CERTIFICATE = "AWS::CertificateManager::Certificate"
_VALIDATION_RECORD = "Content of DNS Record is: "
_BUSY = {"CREATE_PENDING", "CREATE_IN_PROGRESS"}
_ADVICE = {
    "ROLLBACK_COMPLETE": "Nothing was kept. Mend the cause, and deploy again.",
    "ROLLBACK_FAILED": "Run `newsvane destroy`, mend the cause, and deploy again.",
    "UPDATE_ROLLBACK_COMPLETE": "It runs as it did before. Mend the cause, and deploy again.",
    "UPDATE_ROLLBACK_FAILED": "Mend the cause, then `aws cloudformation continue-update-rollback`.",
    "DELETE_FAILED": "Mend the cause, and run `newsvane destroy` again.",
}


class Change(NamedTuple):
    action: str  # Add, Modify, Replace or Remove
    resource: str
    kind: str


class ChangeSet(NamedTuple):
    arn: str
    changes: list[Change]
    creates: bool


def propose(stack: Stack, template: str, parameters: Mapping[str, str | None]) -> ChangeSet | None:
    """Creates a change set, or returns None if nothing would change. None parameters are kept."""
    with storage_errors(stack.subject):
        status = _settled_status(stack)
        if status == "ROLLBACK_COMPLETE":
            # A stack whose creation failed holds no data, and can be deleted but not updated.
            delete(stack)
        creates = status in {None, "REVIEW_IN_PROGRESS", "ROLLBACK_COMPLETE"}
        before = {} if creates else stack.parameters()
        arn = stack.client.create_change_set(
            StackName=stack.name,
            ChangeSetName=f"deploy-{secrets.token_hex(6)}",
            ChangeSetType="CREATE" if creates else "UPDATE",
            TemplateBody=template,
            Parameters=[
                {"ParameterKey": key, "UsePreviousValue": True}
                if value is None
                else {"ParameterKey": key, "ParameterValue": value}
                for key, value in parameters.items()
                if value is not None or key in before
            ],
            Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
        )["Id"]
        named: Any = {"StackName": stack.name, "ChangeSetName": arn}
        while (proposal := stack.client.describe_change_set(**named))["Status"] in _BUSY:
            time.sleep(_POLL_SECONDS)
        if proposal["Status"] == "FAILED":
            stack.client.delete_change_set(**named)
            if any(words in proposal["StatusReason"] for words in _NOTHING_TO_DO):
                return None
            raise DeployError(f"{stack.subject} was refused: {proposal['StatusReason']}")
    changes = [
        Change(
            "Replace" if change.get("Replacement") == "True" else change["Action"],
            change["LogicalResourceId"],
            change["ResourceType"],
        )
        for change in (entry["ResourceChange"] for entry in proposal["Changes"])
    ]
    return ChangeSet(arn, changes, creates)


def execute(stack: Stack, change_set: ChangeSet, tell: Callable[[str], None] = print) -> None:
    token = f"deploy-{secrets.token_hex(6)}"
    with storage_errors(stack.subject):
        latest = _latest_event(stack)
        stack.client.execute_change_set(
            StackName=stack.name,
            ChangeSetName=change_set.arn,
            ClientRequestToken=token,
            # Keeps a failed creation from leaving an empty table behind. The deletion policy of
            # the same name would do that too, but LocalStack treats that policy as Delete.
            RetainExceptOnCreate=True,
        )
        # Until its first new event, the stack may still show how the last deployment ended.
        while not _events_since(stack, latest):
            time.sleep(_POLL_SECONDS)
        if any(change.kind == _CERTIFICATE for change in change_set.changes):
            _relay_validation_record(stack, latest, tell)
        if (status := _settled_status(stack)) not in {"CREATE_COMPLETE", "UPDATE_COMPLETE"}:
            raise _failure(stack, status, latest)


def discard(stack: Stack, change_set: ChangeSet) -> None:
    with storage_errors(stack.subject):
        stack.client.delete_change_set(StackName=stack.name, ChangeSetName=change_set.arn)
    if change_set.creates:
        delete(stack)  # the empty stack that CloudFormation made to hold the change set


def delete(stack: Stack) -> None:
    with storage_errors(stack.subject):
        latest = _latest_event(stack)
        stack.client.delete_stack(StackName=stack.name)
        if (status := _settled_status(stack)) is not None:
            raise _failure(stack, status, latest)


def _relay_validation_record(stack: Stack, since: str, tell: Callable[[str], None]) -> None:
    """CloudFormation waits for a certificate's DNS record, and names it only among its events."""
    while (found := stack.describe()) and found["StackStatus"].endswith("_IN_PROGRESS"):
        for *_, reason in _events_since(stack, since):
            if record := reason.partition(_VALIDATION_RECORD)[2]:
                tell(
                    f"The certificate waits for this DNS record. Add it, unless Route 53 has "
                    f"your zone, and keep it for renewals:\n  {record}"
                )
                return
        time.sleep(_POLL_SECONDS)


def _failure(stack: Stack, status: str | None, since: str) -> DeployError:
    causes = [
        f"{name}: {reason}"
        for name, state, reason in reversed(_events_since(stack, since))
        # Skip resources that were only cancelled because another one failed.
        if "FAILED" in state and "cancelled" not in reason
    ]
    advice = [_ADVICE[status]] if status in _ADVICE else []
    return DeployError("\n".join([f"{stack.subject} ended as {status}.", *causes, *advice]))


def _latest_event(stack: Stack) -> str:
    return next((event["EventId"] for event in stack.events()), "")


def _settled_status(stack: Stack) -> str | None:
    while description := stack.describe():
        status = description["StackStatus"]
        if status == "REVIEW_IN_PROGRESS" or not status.endswith("_IN_PROGRESS"):
            return status
        time.sleep(_POLL_SECONDS)
    return None


def _events_since(stack: Stack, event_id: str) -> list[tuple[str, str, str]]:
    """Each event's resource, status and reason, the latest first."""
    return [
        (event["LogicalResourceId"], event["ResourceStatus"], event.get("ResourceStatusReason", ""))
        for event in takewhile(lambda event: event["EventId"] != event_id, stack.events())
    ]
