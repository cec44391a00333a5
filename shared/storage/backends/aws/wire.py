"""Keys, items and writes as DynamoDB's API spells them."""

from collections.abc import Mapping
from typing import Any

from shared.storage.backends.protocols import Item, Key, Put, Update, Value, Write

Wire = dict[str, Any]


def encode_key(key: Key) -> Wire:
    return {"pk": {"S": key.partition}, "sk": {"S": key.sort}}


def decode_item(stored: Mapping[str, Any]) -> tuple[Key, Item]:
    item = {name: _decode_value(value) for name, value in stored.items()}
    return Key(str(item.pop("pk")), str(item.pop("sk"))), item


def encode_write(write: Write) -> Wire:
    """The parameters that a single write, a batch and a transaction have in common."""
    slots = _Placeholders()
    request: Wire = {}
    if isinstance(write, Put):
        attributes = {name: _encode_value(value) for name, value in write.item.items()}
        request["Item"] = attributes | encode_key(write.key)
    else:
        request["Key"] = encode_key(write.key)
    if isinstance(write, Update):
        clauses = {
            "SET": [f"{slots.name(name)} = {slots.value(new)}" for name, new in write.set.items()],
            "ADD": [f"{slots.name(name)} {slots.value(step)}" for name, step in write.add.items()],
        }
        request["UpdateExpression"] = " ".join(
            f"{verb} {', '.join(parts)}" for verb, parts in clauses.items() if parts
        )
    if write.expect:
        request["ConditionExpression"] = " AND ".join(
            f"attribute_not_exists({slots.name(name)})"
            if value is None
            else f"{slots.name(name)} = {slots.value(value)}"
            for name, value in write.expect.items()
        )
    return request | slots.parameters()


def encode_range(partition: str, first: str | None, last: str | None) -> Wire:
    slots = _Placeholders()
    condition = f"pk = {slots.value(partition)}"
    if first and last:
        condition += f" AND sk BETWEEN {slots.value(first)} AND {slots.value(last)}"
    elif first:
        condition += f" AND sk >= {slots.value(first)}"
    elif last:
        condition += f" AND sk <= {slots.value(last)}"
    return {"KeyConditionExpression": condition} | slots.parameters()


class _Placeholders:
    """Placeholders for an expression's names and values. DynamoDB reserves names like "data"."""

    def __init__(self) -> None:
        self._names: Wire = {}
        self._values: Wire = {}

    def name(self, name: str) -> str:
        self._names[slot := f"#n{len(self._names)}"] = name
        return slot

    def value(self, value: Value) -> str:
        self._values[slot := f":v{len(self._values)}"] = _encode_value(value)
        return slot

    def parameters(self) -> Wire:
        both = {"ExpressionAttributeNames": self._names, "ExpressionAttributeValues": self._values}
        return {name: slots for name, slots in both.items() if slots}  # AWS refuses an empty one


def _encode_value(value: Value) -> Wire:
    if isinstance(value, bytes):
        return {"B": value}
    return {"S": value} if isinstance(value, str) else {"N": f"{value:d}"}


def _decode_value(stored: Mapping[str, Any]) -> Value:
    [(kind, value)] = stored.items()
    return int(value) if kind == "N" else value
