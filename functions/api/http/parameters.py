"""Refuses unknown query parameters: a misspelt filter would otherwise give a wrong list."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from shared.core.errors import InvalidInputError

_NAMES_SHOWN, _NAME_LENGTH = 10, 40


def answers_json(media_types: Sequence[str]) -> bool:
    """Whether an API route is held to this. Feed readers add parameters of their own to a feed."""
    return not media_types or "application/json" in media_types


def refuse_unknown(given: Iterable[str], query: type[BaseModel] | None) -> None:
    fields = query.model_fields if query else {}
    known = sorted(field.alias or name for name, field in fields.items())
    if unknown := [name[:_NAME_LENGTH] for name in given if name not in known][:_NAMES_SHOWN]:
        raise InvalidInputError(
            f"Unknown parameter{'s' if len(unknown) > 1 else ''}: {', '.join(unknown)}. "
            f"This route takes {', '.join(known) or 'none'}."
        )
