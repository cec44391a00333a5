"""The health of a community's jobs, feeds and profiles."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shared.core.settings import Settings
from shared.core.times import CLOCK_SKEW, HOUR, MINUTE
from shared.services.damage import known_damage
from shared.storage.content.feeds import Feed
from shared.storage.jobs.pending import Work
from shared.storage.jobs.restores import ClosedError
from shared.storage.jobs.rewinding import listed_in_future
from shared.storage.jobs.runs import LastRun
from shared.storage.snapshots.profiles import JOB as ADAPT_JOB
from shared.storage.store import Store

# Time without a success before a job is overdue: six aggregate runs, or for adapt a day + retries.
PATIENCE = {
    "aggregate": 30 * MINUTE,
    "score": 30 * MINUTE,
    "search": 30 * MINUTE,
    "adapt": 26 * HOUR,
    "notify": 30 * MINUTE,
}
_WORK = {
    "score": (Work.SCORE, Work.RELIST, Work.EVENTS),
    "search": (Work.INDEX,),
    "adapt": (Work.LEARN,),
}
# A feed counts as failing after this many failures in a row; one or two are usually transient.
_FAILING_AFTER = 3


class JobStatus(NamedTuple):
    name: str
    last_success: int | None
    backlog: int  # feeds, articles, events or messages that are due
    stalled: bool


class ProfileStatus(NamedTuple):
    name: str
    # When it last changed; None if that was before the oldest version that is kept.
    changed: int | None


class Status(NamedTuple):
    jobs: Sequence[JobStatus]
    feeds: int  # the number of feeds that are not paused
    failing: Sequence[Feed]
    profiles: Sequence[ProfileStatus]
    faults: Sequence[str]  # of the site as a whole, in words
    future_articles: int

    @property
    def most_feeds_fail(self) -> bool:
        """Whether over half of the feeds are failing, which suggests a fault on our side."""
        return 2 * len(self.failing) > self.feeds


def read_status(store: Store, settings: Settings, now: int) -> Status:
    feeds = [feed for feed in store.feeds.all() if not feed.subscription.paused]
    backlogs = {job: sum(_due(store, kind, now) for kind in work) for job, work in _WORK.items()}
    backlogs["aggregate"] = sum(
        not feed.state.retired and max(feed.state.due, feed.state.not_before) <= now
        for feed in feeds
    )
    backlogs["notify"] = sum(1 for rule in store.rules.all() for _ in store.outbox.waiting(rule.id))
    runs = store.runs.last_successes()
    overdue = overdue_jobs(runs, now)
    jobs = [
        JobStatus(
            job,
            runs[job].started_at if job in runs else None,
            backlogs[job],
            # A new site's job has not stalled while there is nothing for it to do.
            stalled=job in overdue and (job in runs or backlogs[job] > 0),
        )
        for job in PATIENCE
    ]
    failing = [
        feed for feed in feeds if feed.state.retired or feed.state.failures >= _FAILING_AFTER
    ]
    failing.sort(key=lambda feed: -feed.state.failures)
    faults, future = _site_faults(store, runs, now), len(listed_in_future(store, now))
    return Status(jobs, len(feeds), failing, _profiles(store, settings), faults, future)


def evident_faults(store: Store, now: int) -> list[str]:
    """What a few small reads show to be wrong, in words that anyone may see."""
    runs = store.runs.last_successes()
    stalled = (f"The {job} job has stalled." for job in overdue_jobs(runs, now) if job in runs)
    # The parts' names are withheld, as they include a private site's categories.
    damage = ["Damaged state is waiting to be rebuilt."] if known_damage(store) else []
    return [*_site_faults(store, runs, now), *stalled, *damage]


def _site_faults(store: Store, runs: Mapping[str, LastRun], now: int) -> list[str]:
    faults = []
    if store.restores.unfinished():
        faults.append(str(ClosedError()))
    # After this long, the jobs show as stalled, unless something else is now running them.
    if (crash := store.runs.last_crash()) and abs(now - crash) < PATIENCE["score"]:
        faults.append("The scheduler has died, and has not got through its jobs since.")
    if any(run.started_at > now + CLOCK_SKEW for run in runs.values()):
        faults.append(
            "A job last ran in the future, so the clock is wrong, or has been. "
            "If it is right now, run `newsvane status --trust-clock`."
        )
    return faults


def overdue_jobs(runs: Mapping[str, LastRun], now: int) -> list[str]:
    return [
        job
        for job, limit in PATIENCE.items()
        if job not in runs or now - runs[job].started_at > limit
    ]


def _due(store: Store, work: Work, now: int) -> int:
    return sum(len(entry.ids) for entry in store.pending.entries(work, until=now))


def _profiles(store: Store, settings: Settings) -> list[ProfileStatus]:
    head = store.heads.read(ADAPT_JOB)
    versions = store.profiles.versions(head)

    def changed(name: str, blob: str) -> int | None:
        if blob.startswith(f"{ADAPT_JOB}/{head.generation}-"):
            return head.committed_at
        others = (version for version in versions if version.profiles.blobs.get(name) != blob)
        return next((version.replaced_at for version in others), None)

    serving = store.profiles.serving(settings.ranker, head).blobs
    return [ProfileStatus(name, changed(name, blob)) for name, blob in sorted(serving.items())]
