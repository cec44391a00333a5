"""Mails the digests whose hour has come."""

import logging
from contextlib import suppress

from msgspec.structs import replace

from shared.core.errors import ConflictError, DeliveryError
from shared.core.records import stable_id
from shared.core.times import CLOCK_SKEW, MINUTE
from shared.models.notifications.retries import has_come, wait_after
from shared.runtime.jobs import Counts, Run
from shared.services.lists import Lists
from shared.services.notifications.digests import unsubscribe_link
from shared.storage.notifications.digests import Digest, Mailing

logger = logging.getLogger(__name__)

# While a digest is being sent, other runs leave it alone for this long.
_LEASE = 5 * MINUTE
# Characters of the leading headline in the subject: about what an inbox shows.
_SUBJECT_LENGTH = 90


def send_digests(run: Run, lists: Lists) -> Counts:
    counts = Counts()
    for digest in run.store.digests.all():
        if _is_due(digest, run.clock()):
            with suppress(ConflictError):  # another run has it, or the reader has just changed it
                counts += _attempt(run, lists, digest)
            if run.out_of_time:
                break
    return counts


def _is_due(digest: Digest, now: int) -> bool:
    _, subscription, mailing = digest
    if not (subscription.is_active and has_come(mailing.not_before, now)):
        return False
    past = (time for time in (subscription.changed, mailing.done_at) if time <= now + CLOCK_SKEW)
    return subscription.options.last_time(now) > max(past, default=0)


def _attempt(run: Run, lists: Lists, digest: Digest) -> Counts:
    digests, now = run.store.digests, run.clock()
    digest = digests.save_mailing(digest, replace(digest.mailing, not_before=now + _LEASE))
    try:
        mailing = _send(run, lists, digest, now)
    except DeliveryError as error:
        failures = digest.mailing.failures + 1
        not_before = now + wait_after(failures)
        mailing = replace(
            digest.mailing, failures=failures, not_before=not_before, error=str(error)
        )
        if error.status is None:
            logger.error("A digest was not sent. %s", error)
        elif error.status >= 500:  # the address is refused for good, so skip this digest
            mailing = replace(mailing, done_at=now)
        digests.save_mailing(digest, mailing)
        return Counts({"digests failed": 1})
    digests.save_mailing(digest, mailing)
    return Counts({"digests sent": int(mailing.sent_at == now)})


def _send(run: Run, lists: Lists, digest: Digest, now: int) -> Mailing:
    # Imported late, as most runs send no digest, and these load numpy and Jinja.
    from functions.notify.contents import sections_of, story_key
    from shared.services.notifications.letters import send_letter

    reader, subscription = run.store.readers.get(digest.reader), digest.subscription
    sections = reader and not reader.banned and sections_of(run.store, lists, reader, digest, now)
    if not sections:
        return Mailing(now, digest.mailing.sent_at, digest.mailing.stories)
    options, listings = subscription.options, [it for part in sections for it in part.listings]
    day, lead = options.local(now), listings[0].article.title
    lead = lead if len(lead) <= _SUBJECT_LENGTH else f"{lead[:_SUBJECT_LENGTH].rstrip()}…"
    context = {
        "sections": sections,
        "site": run.settings.base_url or subscription.site,
        "frequency": options.frequency,
        "date": f"{day:%A} {day.day} {day:%B %Y}",
    }
    send_letter(
        run.settings,
        "digest",
        context,
        to=subscription.address,
        subject=f"{lead}, and {len(listings) - 1} more" if len(listings) > 1 else lead,
        letter_id=stable_id(subscription.unsubscribe_secret, str(options.last_time(now))),
        now=now,
        unsubscribe=unsubscribe_link(digest, run.settings),
    )
    return Mailing(now, now, tuple(map(story_key, listings)))
