"""Appointing, trusting, banning and erasing readers, by the API, the pages or the command."""

from msgspec.structs import replace

from shared.core.errors import InvalidInputError
from shared.core.records import Reader
from shared.services.accounts.export_and_erase import erase
from shared.services.accounts.probation import weight_of
from shared.storage.readers.credentials import Kind
from shared.storage.store import Store


def change_reader(
    store: Store,
    reader: Reader,
    now: int,
    *,
    admin: bool | None = None,
    on_probation: bool | None = None,
    banned: bool | None = None,
) -> Reader:
    """Updates the flags that are not None. A ban that failed halfway is safe to retry."""
    if admin and (reader.banned if banned is None else banned):
        raise InvalidInputError("A banned reader cannot be an administrator.")
    if banned or reader.banned:
        admin = bool(admin)  # lifting a ban gives no role back
    if admin is False:
        _keep_an_administrator(store, reader)
    given = {"admin": admin, "on_probation": False if admin else on_probation, "banned": banned}
    fields: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    if fields.get("on_probation") and not reader.on_probation:
        fields["active_days"] = 0
    if reader.admin and admin is False:
        fields["demotions"] = reader.demotions + 1
    changed = store.readers.change(reader.id, **fields)
    if changed.banned:
        store.credentials.revoke_all(reader.id, *Kind)
        store.votes.take_back(reader.id, now)
        # Profiles unlearn a vote only roughly, so rebuild them if these votes carried weight.
        if weight_of(replace(changed, banned=False)):
            store.profiles.ask_for_rebuild()
        store.table.write(store.event_logs.erasure_write(reader.id, now))
    return changed


def erase_reader(store: Store, reader: Reader, now: int) -> None:
    """Erases a reader. Refuses to erase the last administrator while other readers remain."""
    if len(list(store.readers.all(limit=2))) > 1:
        _keep_an_administrator(store, reader)
    erase(store, reader, now)


def _keep_an_administrator(store: Store, leaving: Reader) -> None:
    if leaving.is_active_admin and not any(
        other.is_active_admin for other in store.readers.all() if other.id != leaving.id
    ):
        raise InvalidInputError(f"{leaving.name} is the only administrator. Appoint another first.")
