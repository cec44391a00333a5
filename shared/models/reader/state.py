"""One reader's state: reading history and the interests learned from it. It needs no numpy."""

import hashlib
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from shared.core.records import Article
from shared.core.times import DAY, HOUR, MINUTE
from shared.models.lists.board import OPEN_FOR
from shared.models.reader import term_profile
from shared.models.reader.attention import Reading, attention, average_speed
from shared.models.reader.concepts.profile import ConceptProfile, without
from shared.models.reader.events import Action, Batch, Event, Kind, Mark, Subject
from shared.models.reader.term_profile import Weights, action_weight, heaviest

# The usual pause between two sessions in web analytics.
VISIT_GAP = 30 * MINUTE
# Cap on one article's reading time, since a tab left open is not being read.
MAX_READING = HOUR

# These keep a stored state under about 60 kB.
_MAX_READINGS = 1000
_MAX_SEEN = 2000
_MAX_EVENT_IDS = 1000
_MAX_TERMS = 400
_MAX_SOURCES = 100
# Weights decay, or established terms would keep every new one out of the top _MAX_TERMS.
_INTERESTS_HALF_LIFE = 90 * DAY

_CHOSEN = frozenset({Mark.OPENED, Mark.LIKED, Mark.BOOKMARKED, Mark.SHARED})

_EFFECTS: Mapping[Kind, Mapping[Mark, bool]] = {
    Kind.OPEN: {Mark.OPENED: True},
    Kind.READ: {Mark.OPENED: True},
    Kind.LIKE: {Mark.LIKED: True, Mark.DISLIKED: False},
    Kind.DISLIKE: {Mark.LIKED: False, Mark.DISLIKED: True},
    Kind.UNVOTE: {Mark.LIKED: False, Mark.DISLIKED: False},
    Kind.BOOKMARK: {Mark.BOOKMARKED: True},
    Kind.UNBOOKMARK: {Mark.BOOKMARKED: False},
    Kind.SHARE: {Mark.SHARED: True},
    Kind.HIDE: {Mark.HIDDEN: True},
    Kind.UNHIDE: {Mark.HIDDEN: False},
}


class ReaderState(Struct, omit_defaults=True):
    readings: dict[str, Reading] = {}  # by article, the most recently acted on last
    seen: dict[str, int] = {}  # when each article was first seen
    event_ids: dict[int, None] = {}  # hashed, the oldest first
    terms: Weights = {}
    sources: Weights = {}
    categories: Weights = {}
    concepts: ConceptProfile = ConceptProfile()
    studied: set[str] = set()  # read for a minute or more, and not yet learned as concepts
    last_active: int = 0
    previous_visit: int = 0  # the end of the visit before the latest
    last_open: int = 0
    opens: int = 0
    fresh_opens: int = 0  # of articles under an hour old
    late_opens: int = 0  # of articles over two days old
    faded_at: int = 0  # when the weights were last decayed
    dismissed_terms: list[str] = []  # of the concepts that the reader removed, the latest last

    def has_applied(self, event: Event) -> bool:
        return event.id is not None and _hashed(event.id) in self.event_ids

    def previous_visit_end(self, now: int) -> int:
        """When the previous visit ended. A visit that is still going on does not count."""
        return self.previous_visit if now - self.last_active < VISIT_GAP else self.last_active

    def marked(self, mark: Mark | None = None) -> list[str]:
        """The articles that have this mark, or any mark."""
        return [
            article
            for article, reading in self.readings.items()
            if (reading.marks if mark is None else mark in reading.marks)
        ]

    def passed_over(self, now: int) -> list[str]:
        """The articles seen on earlier visits, the latest last. Some may have been opened too."""
        left_at = self.previous_visit_end(now)
        return [article for article, time in self.seen.items() if time <= left_at]

    def skipped(self, since: int = 0) -> set[str]:
        """The articles that the reader saw just before one that they chose, and did not act on.

        These were weighed and turned down, while those after a visit's last choice may not have
        been ("skip above" in Joachims et al., Accurately Interpreting Clickthrough Data, 2005).
        """
        skipped, chosen_at = set(), None
        for article, time in reversed(self.seen.items()):
            if time < since:
                break
            if reading := self.readings.get(article):
                if reading.time - time < VISIT_GAP and not reading.marks.isdisjoint(_CHOSEN):
                    chosen_at = time
            elif chosen_at is not None and chosen_at - time < VISIT_GAP:
                skipped.add(article)
        return skipped

    def apply_events(
        self,
        events: Iterable[Event],
        articles: Mapping[str, Article],
        lengths: Mapping[str, int],
        now: int,
    ) -> Batch:
        """Applies the events, and returns the new ones as a batch that `replay` can apply again."""
        actions, seen, reports_seen = [], dict[str, None](), False
        markings: dict[int, str] = {}
        lately = now - 2 * VISIT_GAP
        skipped_before = self.skipped(lately)
        for event in events:
            if event.kind.only_marks:
                if event.id is not None and not self.has_applied(event):
                    markings[_hashed(event.id)] = event.article
                continue
            if event.article not in self.seen and event.article not in self.readings:
                seen[event.article] = None
                reports_seen |= event.kind is Kind.SEEN
            if event.kind is not Kind.SEEN and not self.has_applied(event):
                action = self._action(event, articles[event.article], lengths.get(event.article, 0))
                self._apply(action)
                actions.append(action)
        batch = Batch(now, actions, list(seen), reports_seen, markings)
        self.event_ids |= dict.fromkeys(markings)
        self._record_visit(batch)
        return replace(batch, skipped=tuple(sorted(self.skipped(lately) - skipped_before)))

    def replay(self, batch: Batch) -> None:
        for action in batch.actions:
            self._apply(action)
        self.event_ids |= dict.fromkeys(batch.markings)
        self._record_visit(batch)

    def remove_concept(self, concept_id: str) -> None:
        """Removes a concept and its words' term weights, which would otherwise still promote it."""
        before, self.concepts = self.concepts, without(self.concepts, concept_id)
        gone = sorted(_concept_terms(before) - _concept_terms(self.concepts))
        self.dismissed_terms = [*self.dismissed_terms, *gone][-_MAX_TERMS:]
        for term in gone:
            if self.terms.get(term, 0) > 0:
                del self.terms[term]

    def decay_and_trim(self, now: int) -> None:
        """Decays the weights, and keeps only the heaviest of them and the latest history."""
        share = 0.5 ** (max(now - self.faded_at, 0) / _INTERESTS_HALF_LIFE) if self.faded_at else 1
        self.faded_at = now
        self.terms = heaviest(self.terms, _MAX_TERMS, share)
        self.sources = heaviest(self.sources, _MAX_SOURCES, share)
        self.categories = heaviest(self.categories, _MAX_SOURCES, share)
        self.readings = dict(list(self.readings.items())[-_MAX_READINGS:])
        self.studied &= self.readings.keys()
        self.event_ids = dict.fromkeys(list(self.event_ids)[-_MAX_EVENT_IDS:])
        latest = list(self.seen.items())[-_MAX_SEEN:]
        self.seen = {article: time for article, time in latest if time > now - OPEN_FOR}

    def _action(self, event: Event, article: Article, length: int) -> Action:
        before = self.readings.get(event.article) or Reading(event.time)
        changes = {
            mark: 1 if wanted else -1
            for mark, wanted in _EFFECTS[event.kind].items()
            if wanted != (mark in before.marks)
        }
        after = _updated_reading(before, Action(event, changes, length=length))
        others = (reading for reading in self.readings.values() if reading is not before)
        level = attention(after, average_speed(others) if after.speed else None)
        if level != before.attention:
            changes[Mark.ATTENTION] = level - before.attention
        if bool(level) != bool(before.attention):
            changes[Mark.ATTENDED] = 1 if level else -1
        if Mark.OPENED in changes and event.time - self.last_open >= VISIT_GAP:
            changes[Mark.ENTERED] = 1
        subject = Subject.of(article) if action_weight(changes) else None
        return Action(event, changes, subject, length, article.listed_at)

    def _apply(self, action: Action) -> None:
        event = action.event
        before = self.readings.pop(event.article, None) or Reading(event.time)
        self.readings[event.article] = _updated_reading(before, action)
        if before.seconds < MINUTE <= before.seconds + event.seconds:
            self.studied.add(event.article)
        if event.id is not None:
            self.event_ids[_hashed(event.id)] = None
        if Mark.OPENED in action.changes:
            self.last_open = max(self.last_open, event.time)
            self.opens += 1
            self.fresh_opens += event.time - action.listed_at < HOUR
            self.late_opens += event.time - action.listed_at > 2 * DAY
        if subject := action.subject:
            weight = action_weight(action.changes)
            term_profile.update(self.terms, subject.terms, weight)
            if category := subject.category:
                self.categories[category] = self.categories.get(category, 0) + weight
            if subject.source:
                self.sources[subject.source] = self.sources.get(subject.source, 0) + weight

    def _record_visit(self, batch: Batch) -> None:
        if (batch.actions or batch.seen) and not batch.is_import:
            self.seen |= dict.fromkeys(batch.seen, batch.received)
            self.previous_visit = self.previous_visit_end(batch.received)
            self.last_active = batch.received


def _updated_reading(before: Reading, action: Action) -> Reading:
    flipped = {mark for mark in action.changes if mark < Mark.ATTENDED}
    return replace(
        before,
        marks=before.marks ^ flipped,
        seconds=min(before.seconds + action.event.seconds, MAX_READING),
        length=action.length or before.length,
        attention=before.attention + action.changes.get(Mark.ATTENTION, 0),
    )


def _concept_terms(profile: ConceptProfile) -> set[str]:
    return {term for concept in profile.concepts for term in " ".join(concept.terms).split()}


def _hashed(event_id: str) -> int:
    return int.from_bytes(hashlib.blake2b(event_id.encode(), digest_size=6).digest())
