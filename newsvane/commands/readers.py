"""`newsvane readers`: accounts and their data."""

from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.terminal import AsJson, inert, print_json, print_table, tell
from shared.core.times import system_clock, to_iso

if TYPE_CHECKING:
    from shared.core.records import Reader

app = typer.Typer(
    no_args_is_help=True, help="Add, invite and ban readers, and export or erase their data."
)

Name = Annotated[str, typer.Argument(help="Letter case does not tell two names apart.")]


@app.command()
def add(
    name: Name,
    admin: Annotated[bool, typer.Option("--admin", help="Make them an administrator.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a reader and print their token. Only its hash is kept, so it is shown this once."""
    from newsvane.home import open_home

    store, _ = open_home(create=True)
    reader, token = store.readers.add(name, system_clock(), admin=admin)
    _print_token(reader.name, token, as_json)


@app.command()
def token(name: Name, as_json: AsJson = False) -> None:
    """Revoke all of a reader's API tokens and print a new one."""
    from newsvane.home import open_home
    from shared.storage.readers.credentials import Kind

    store, _ = open_home()
    reader = store.readers.named(name)
    store.credentials.revoke_all(reader.id, Kind.API)
    _print_token(reader.name, store.credentials.issue(reader.id, Kind.API, system_clock()), as_json)


@app.command()
def invite(
    admin: Annotated[bool, typer.Option("--admin", help="As an administrator.")] = False,
    uses: Annotated[int, typer.Option(help="How many people it admits.")] = 1,
) -> None:
    """Print a link that lets one person or a team register, within a week."""
    from newsvane.home import open_home, site_address
    from shared.services.accounts.auth import invitation_link

    store, settings = open_home()
    _, code = store.invitations.add(system_clock(), admin=admin, uses=uses)
    print(invitation_link(site_address(settings), code))


@app.command()
def reset(name: Name) -> None:
    """Print a link with which a reader sets a password, within two days."""
    from newsvane.home import open_home, site_address
    from shared.services.accounts.auth import Accounts, reset_link

    store, settings = open_home()
    code = Accounts(store, system_clock()).start_reset(store.readers.named(name))
    print(reset_link(site_address(settings), code))


@app.command()
def change(
    name: Name,
    admin: Annotated[bool | None, typer.Option(help="Appoint them, or demote them.")] = None,
    trusted: Annotated[bool | None, typer.Option(help="End their probation, or start it.")] = None,
    banned: Annotated[
        bool | None, typer.Option(help="A ban takes their votes back, for good.")
    ] = None,
) -> None:
    """Appoint, trust or ban a reader, or undo that."""
    from newsvane.home import open_home
    from shared.services.accounts.moderation import change_reader

    store, _ = open_home()
    reader = change_reader(
        store,
        store.readers.named(name),
        system_clock(),
        admin=admin,
        on_probation=None if trusted is None else not trusted,
        banned=banned,
    )
    tell(f"{reader.name}: {_standing(reader)}.")


@app.command("list")
def list_readers(as_json: AsJson = False) -> None:
    """List the readers."""
    from newsvane.home import open_home
    from shared.services.schemas import ReaderOut

    store, _ = open_home()
    readers = sorted(store.readers.all(), key=lambda reader: reader.name.casefold())
    if as_json:
        print_json([ReaderOut.of(reader).model_dump() for reader in readers])
    elif readers:
        rows = ((reader.name, _standing(reader), to_iso(reader.created)[:10]) for reader in readers)
        print_table(["Name", "Standing", "Added"], rows)
    else:
        tell("There are no readers yet. Add one with: newsvane readers add NAME")


@app.command()
def export(name: Name) -> None:
    """Print all that is stored about a reader, as JSON."""
    from newsvane.home import open_home
    from shared.services.accounts import export_and_erase

    store, _ = open_home()
    print_json(export_and_erase.export(store, store.readers.named(name)))


@app.command()
def erase(
    name: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Delete a reader's account and all their data, and take their votes back."""
    from newsvane.home import open_home
    from shared.services.accounts.moderation import erase_reader

    store, _ = open_home()
    reader = store.readers.named(name)
    if not yes:
        typer.confirm(f"Erase {inert(reader.name)} for good?", abort=True, err=True)
    erase_reader(store, reader, system_clock())
    tell(f"Erased {reader.name}.")


def _standing(reader: "Reader") -> str:
    if reader.banned:
        return "banned"
    return "administrator" if reader.admin else "on probation" if reader.on_probation else "trusted"


def _print_token(name: str, token: str, as_json: bool) -> None:
    if as_json:
        print_json({"name": name, "token": token})
    else:
        tell(f"The token of {name}. Send it as Authorization: Bearer TOKEN.")
        print(token)
