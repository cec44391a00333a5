import sys
from typing import Annotated

import typer

from newsvane.commands.deploy import Region, StackName, Yes, choose_stack
from newsvane.terminal import tell
from shared.core.errors import InvalidInputError, NotFoundError


def destroy(
    stack: StackName = None,
    region: Region = None,
    delete_data: Annotated[
        bool, typer.Option("--delete-data", help="Delete every article, vote and account too.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Delete a stack. Its table and bucket are kept, unless --delete-data is given.

    That option also deletes what an earlier `destroy` has kept.
    """
    from infra import changes
    from infra.budget import Budget
    from infra.data import data_of

    chosen = choose_stack(stack, region)
    chosen.refuse_if_foreign()
    exists, held = chosen.describe() is not None, data_of(chosen)
    targets = [f"stack {chosen.name}"] * exists + [str(data) for data in held if delete_data]
    if not targets:
        left = "".join(f" It has left {data}, which --delete-data deletes." for data in held)
        raise NotFoundError(f"There is no stack named {chosen.name} in {chosen.region}.{left}")
    if not yes:
        _confirm(f"{', '.join(targets)} in {chosen.region}")

    if exists:
        tell("Waiting for CloudFormation")
        changes.delete(chosen)
        if not chosen.emulator_url:
            Budget(chosen).delete()
        tell(f"Deleted stack {chosen.name}.")
    for data in held:
        if delete_data:
            data.delete()
            tell(f"Deleted {data}.")
        else:
            tell(
                f"Kept {data}, whose storage AWS still bills. To take the data out:\n"
                f"  NEWSVANE_STACK= NEWSVANE_TABLE={data.table} NEWSVANE_BUCKET={data.bucket} "
                "NEWSVANE_QUEUE_URL=none newsvane backup FILE\n"
                f"To delete it:\n  newsvane destroy --stack {chosen.name} --delete-data"
            )


def _confirm(targets: str) -> None:
    if not sys.stdin.isatty():
        raise InvalidInputError(f"This would delete {targets}. Add --yes to go on.")
    typer.confirm(f"Delete {targets}?", abort=True, err=True)
