"""Every ranker, by the name that NEWSVANE_RANKER gives it."""

from collections.abc import Callable, Mapping
from functools import partial

from shared.core.errors import InvalidInputError
from shared.models.popularity.feedback import Feedback
from shared.models.popularity.interface import Ranker
from shared.models.popularity.nootropia.ranker import Nootropia, extract_improved, extract_simple
from shared.models.popularity.vane.ranker import Vane

RANKERS: Mapping[str, Callable[[Mapping[str, bytes], Feedback], Ranker]] = {
    "vane": Vane,
    "nootropia": partial(Nootropia, extract_improved),
    "nootropia-simple": partial(Nootropia, extract_simple),
}


def open_ranker(name: str, profiles: Mapping[str, bytes], feedback: Feedback = "day") -> Ranker:
    """Builds the named ranker from the profiles saved from its `changed_profiles`."""
    if name not in RANKERS:
        raise InvalidInputError(f"There is no ranker {name!r}. Choose from {', '.join(RANKERS)}.")
    return RANKERS[name](profiles, feedback)
