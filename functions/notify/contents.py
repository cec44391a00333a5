"""Chooses a digest's articles: new since the last one, unread, unmuted, and one for each story."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from functions.search.alerts import newest_matches
from shared.core.errors import InvalidInputError
from shared.core.records import Listing, Reader
from shared.core.times import DAY, HOUR
from shared.services.lists import Lists
from shared.services.personal.for_you import for_you
from shared.storage.notifications.digests import Digest
from shared.storage.store import Store

_ARTICLES = {"daily": 10, "weekly": 15}
_MATCHES_OF_A_SEARCH = 5
# Articles read from a personal list or a search, of which the new ones are taken.
_DEPTH = 100
# An article that arrived just before the last digest may not have been scored or indexed by then.
_OVERLAP = HOUR


class Section(NamedTuple):
    heading: str
    listings: list[Listing]


def story_key(listing: Listing) -> str:
    """Short, as the last digest's are stored in an item that is read every minute."""
    return listing.story[:8]


def sections_of(
    store: Store, lists: Lists, reader: Reader, digest: Digest, now: int
) -> list[Section]:
    """None is empty. Saved searches choose first, as the reader asked for those by name."""
    options = digest.subscription.options
    view, told = store.marks.view(reader), set(digest.mailing.stories)
    # After a pause or an outage, it reaches back two periods at most.
    since = digest.mailing.done_at if 0 < digest.mailing.done_at < now else now - options.period
    since = max(since, now - 2 * options.period)

    def fresh(listings: Iterable[Listing]) -> Iterator[Listing]:
        for listing in listings:
            article = listing.article
            is_new = article.first_seen > since - _OVERLAP and article.listed_at > since - DAY
            is_unwanted = view.is_read(listing) or listing.number in view.marks.hidden
            is_wanted = _is_vouched_for(listing) and not (
                is_unwanted or view.mutes.matches(article)
            )
            if is_new and is_wanted and story_key(listing) not in told:
                told.add(story_key(listing))
                yield listing

    sections = []
    for query in store.choices.get(reader.id).queries if options.searches else ():
        matches = lists.listings(_matches(store, lists, query.text, now))
        found = list(islice(fresh(matches), _MATCHES_OF_A_SEARCH))
        sections.append(Section(f"Saved search: {query.text}", found))
    if options.list != "none":
        is_personal = options.list == "for-you"
        ranked = _personal(store, lists, reader, now) if is_personal else []
        # The community's list also fills what a personal one leaves.
        best = islice(fresh([*ranked, *_community(lists)]), _ARTICLES[options.frequency])
        sections.insert(0, Section("For you" if is_personal else "Top stories", list(best)))
    return [section for section in sections if section.listings]


def _is_vouched_for(listing: Listing) -> bool:
    """Anyone may register on an open site, and must not be able to mail all its readers a link."""
    return not listing.article.is_from_stranger or listing.tally.weighted >= 1


def _personal(store: Store, lists: Lists, reader: Reader, now: int) -> list[Listing]:
    return [pick.listing for pick in for_you(store, lists, reader, now, limit=_DEPTH).picks]


def _community(lists: Lists) -> list[Listing]:
    """By votes, then by prediction. Unlike `hot`, it does not favour the period's last hours."""
    liked = (it for it in lists.current().board.listings if it.weighted_votes >= 0)
    return sorted(liked, key=lambda it: (it.weighted_votes, it.predicted), reverse=True)


def _matches(store: Store, lists: Lists, query: str, now: int) -> list[str]:
    try:
        return newest_matches(store, lists, query, _DEPTH, now)
    except InvalidInputError:  # one bad query must not cost the reader their digest
        return []
