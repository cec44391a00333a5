"""A ranker's profiles: each read when it is first needed, and written only if it has changed."""

from collections.abc import Mapping
from functools import cached_property
from typing import Generic, Protocol, Self, TypeVar

from shared.core.errors import DamagedError

_SHARED = "all"
# Further categories use only the shared profile, so that no import can fill a Lambda's memory.
MAX_CATEGORY_PROFILES = 200


class DamagedProfileError(DamagedError):
    def __init__(self, profile: str, cause: DamagedError) -> None:
        super().__init__(str(cause))
        self.profile = profile


class Storable(Protocol):
    @classmethod
    def from_bytes(cls, stored: bytes) -> Self: ...

    def to_bytes(self) -> bytes: ...


S = TypeVar("S", bound=Storable)
C = TypeVar("C", bound=Storable)
P = TypeVar("P", bound=Storable)


class ProfileSet(Generic[S, C]):
    """Holds the shared profile, for all categories, and one for each category."""

    def __init__(self, stored: Mapping[str, bytes], shared: type[S], own: type[C]) -> None:
        self._stored = stored
        self._shared_kind, self._own_kind = shared, own
        self._names = set(stored) - {_SHARED}
        self._loaded: dict[str, C] = {}
        self._changed: dict[str, Storable] = {}

    @cached_property
    def shared(self) -> S:
        kind = self._shared_kind
        return self._read(_SHARED, kind) if _SHARED in self._stored else kind()

    def own(self, category: str) -> C | None:
        name = profile_name(category)
        if name not in self._loaded and name in self._names:
            self._loaded[name] = self._read(name, self._own_kind)
        return self._loaded.get(name)

    def shared_to_train(self) -> S:
        self._changed[_SHARED] = self.shared
        return self.shared

    def own_to_train(self, category: str) -> C | None:
        """The category's profile, created if missing and marked changed. None past the cap."""
        name = profile_name(category)
        if name not in self._names and len(self._names) < MAX_CATEGORY_PROFILES:
            self._loaded[name] = self._own_kind()
            self._names.add(name)
        if profile := self.own(category):
            self._changed[name] = profile
        return profile

    def changed(self) -> dict[str, bytes]:
        changed = {name: self._changed[name].to_bytes() for name in sorted(self._changed)}
        self._changed.clear()
        return changed

    def _read(self, name: str, kind: type[P]) -> P:
        try:
            return kind.from_bytes(self._stored[name])
        except DamagedError as error:
            raise DamagedProfileError(name, error) from error


def profile_name(category: str) -> str:
    return f"category:{category}"
