"""Keeps the last few versions of the profiles, and puts one back when an operator asks."""

from shared.core.errors import InvalidInputError, NotFoundError
from shared.runtime.jobs import Run
from shared.storage.jobs.heads import Head
from shared.storage.snapshots.profiles import JOB, KeptVersion, ModelVersion

# Versions kept: a week of daily runs.
_KEPT = 7


def kept_version_parts(run: Run, head: Head, serving: ModelVersion) -> dict[str, str | None]:
    """Head changes that save the serving profiles for rollback, and drop the oldest version."""
    profiles = run.store.profiles
    kept_as = KeptVersion.name(serving.ranker, head.generation, run.clock())
    kept = profiles.model_version(kept_as, head)
    parts: dict[str, str | None] = {kept.part(name): blob for name, blob in serving.blobs.items()}
    for version in profiles.versions(head)[_KEPT - 1 :]:
        parts |= dict.fromkeys(map(version.profiles.part, version.profiles))
    return parts


def damaged_versions(run: Run, head: Head) -> dict[str, None]:
    """Head changes that drop the whole of each kept version that has a damaged profile."""
    kept = (version.profiles for version in run.store.profiles.versions(head))
    return {
        profiles.part(name): None for profiles in kept if profiles.is_damaged for name in profiles
    }


def roll_back(run: Run, number: int | None, profile: str | None) -> KeptVersion:
    """Restores one profile, or all. With no number, each call goes one version further back."""
    store, ranker = run.store, run.settings.ranker
    head = store.heads.resume(JOB)
    serving = store.profiles.serving(ranker, head)
    if serving != store.profiles.learning(ranker, head):
        raise InvalidInputError("A rebuild is under way. Finish it with `newsvane run adapt`.")

    def blobs_of(profiles: ModelVersion) -> dict[str, str]:
        return {name: blob for name, blob in profiles.blobs.items() if profile in (None, name)}

    versions = [
        kept for kept in store.profiles.versions(head) if kept.profiles.ranker == serving.ranker
    ]
    if number is None:
        states = [blobs_of(kept.profiles) for kept in versions]
        current = (at for at, state in enumerate(states, 1) if state == blobs_of(serving))
        versions = versions[max(current, default=0) :]
    target = next((kept for kept in versions if number in (None, kept.number)), None)
    if target is None:
        raise NotFoundError("No such earlier version is kept. See `newsvane profiles versions`.")

    restored = dict.fromkeys(blobs_of(serving)) | blobs_of(target.profiles)
    parts = {serving.part(name): blob for name, blob in restored.items()}
    store.heads.commit(head, run.clock(), parts=parts)
    return target
