"""Adds a week's interests to the long-term counts (Su et al., section 4)."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from msgspec.structs import replace

from shared.core.batches import grouped
from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.expression import with_terms
from shared.models.reader.concepts.groups import links, partition
from shared.models.reader.concepts.pages import Mention, concepts_of
from shared.models.reader.concepts.profile import Concept, ConceptProfile, Pattern, Visit
from shared.models.reader.concepts.week import MIN_MINUTES_ON_PAGE, MIN_VISITS, find_interests

# In Su et al., a typical week has 34 interests, and two months give about a hundred concepts.
MAX_WEEK_INTERESTS = 30
MAX_CONCEPTS = 100
# Inferring a broader concept takes this many narrower ones, as any one may be a misread word.
MIN_NARROWER_SENSES = 3
# A single bookmark turns only this many of its page's heaviest terms into interests.
BOOKMARKED_TERMS = 3

Key = int | str


def learn_week(profile: ConceptProfile, visits: Iterable[Visit]) -> ConceptProfile:
    """The concepts after one more week, which may be partial. A week of noise changes nothing."""
    removed = frozenset(profile.removed)
    read = sorted(
        (visit for visit in visits if visit.minutes >= MIN_MINUTES_ON_PAGE),
        key=lambda visit: (visit.time, visit.title),
    )
    pattern, interests = _interests(read, removed)
    return accumulate(profile, interests, pattern) if interests else profile


def accumulate(
    profile: ConceptProfile, interests: list[Concept], pattern: Pattern
) -> ConceptProfile:
    removed = frozenset(profile.removed)
    known = {concept.key: concept for concept in profile.concepts}
    week = {concept.key: concept for concept in interests}
    counted = {}
    for key in _keys_to_count(list(week), known):
        concept = known.get(key) or with_terms(week.get(key) or _derived(key), removed)
        mentions = sum(concepts[key].mentions for concepts in (known, week) if key in concepts)
        if not _is_removed(concept, removed):
            count = concept.count + 1
            counted[key] = replace(concept, count=count, mentions=mentions, pattern=pattern)
    # Keep this week's concepts first, or old ones with high counts would fill MAX_CONCEPTS.
    uncounted = [concept for key, concept in known.items() if key not in counted]
    kept = [*counted.values(), *uncounted][:MAX_CONCEPTS]
    if not kept:
        return profile
    kept.sort(key=lambda concept: (-concept.count, -concept.mentions))
    return replace(profile, concepts=_grouped(kept), mean_count=fmean(c.count for c in kept))


def _interests(read: list[Visit], removed: frozenset[str]) -> tuple[Pattern, list[Concept]]:
    found: defaultdict[Key, list[tuple[int, Mention]]] = defaultdict(list)
    bookmarked: set[Key] = set()
    for place, visit in enumerate(read):
        mentions = concepts_of(visit.title, visit.text)
        for mention in mentions:
            found[mention.key].append((place, mention))
        if visit.bookmarked:
            bookmarked.update(mention.key for mention in mentions[:BOOKMARKED_TERMS])
    concepts, places = {}, {}
    for key, seen in found.items():
        if len(seen) < MIN_VISITS and key not in bookmarked:
            continue
        labels = Counter(mention.label for _, mention in seen if mention.via is None)
        if labels or len({mention.via for _, mention in seen}) >= MIN_NARROWER_SENSES:
            label = labels.most_common(1)[0][0] if labels else seen[0][1].label
            concept = Concept(key, label, mentions=labels.total())
            if not _is_removed(concept, removed):
                concepts[key] = concept
                places[key] = list(dict.fromkeys(place for place, _ in seen))
    pattern, keys = find_interests(read, places)
    # Bookmarks score highest, but must not crowd out what was read all week.
    keys.sort(key=lambda key: -concepts[key].mentions)
    return pattern, [concepts[key] for key in keys[:MAX_WEEK_INTERESTS]]


def _keys_to_count(week: list[Key], known: dict[Key, Concept]) -> list[Key]:
    """The week's concepts and those between them (Su et al.'s rules 1 and 3), plus those that
    connect a new group to a known concept (rule 2)."""
    inner = list(links(week))
    keys = list(dict.fromkeys([*week, *(key for link in inner for key in sorted(link.derived))]))
    groups = partition(keys, [(link.first, link.second, *link.derived) for link in inner])
    known_groups = {groups[key] for key in keys if key in known}
    new = {key for key in keys if groups[key] not in known_groups}
    for link in links([*new, *known]):
        if (link.first in new) != (link.second in new):
            keys += sorted(link.derived) if link.are_peers else [link.first, *sorted(link.derived)]
    return list(dict.fromkeys(keys))


def _derived(key: Key) -> Concept:
    return Concept(key, wordnet.sense(int(key)).words[0])


def _is_removed(concept: Concept, removed: frozenset[str]) -> bool:
    """Whether the concept or an ancestor was removed: removing "football" also blocks "soccer"."""
    if not removed:
        return False
    above = wordnet.ancestors(concept.key) if isinstance(concept.key, int) else ()
    return not removed.isdisjoint([*concept.aliases, *(_derived(key).id for key in above)])


def _grouped(concepts: list[Concept]) -> tuple[Concept, ...]:
    keys = [concept.key for concept in concepts]
    namesakes = grouped((concept.label.casefold(), concept.key) for concept in concepts)
    close: list[list[Key]] = [[link.first, link.second] for link in links(keys)]
    surnames: list[list[Key]] = [[key, key.split()[-1]] for key in keys if isinstance(key, str)]
    groups = partition(keys, [*close, *namesakes.values(), *surnames])
    return tuple(replace(concept, group=groups[concept.key]) for concept in concepts)
