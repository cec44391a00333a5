"""Finds subjects for the glossary. For batch jobs only: nltk and WordNet are slow to load."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder
from nltk.probability import FreqDist

from shared.models.features.analysis import language_of
from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.pages import concepts_of
from shared.models.reader.concepts.plain_words import is_plain
from shared.models.subjects.glossary import subject_key, unbroken_runs
from shared.text.languages import DEFAULT_LANGUAGE
from shared.text.terms import is_stop_word
from shared.text.words import fold, spans, words

Teaser = tuple[str, str]  # an article's title and summary

_MIN_ARTICLES = 3
# Dunning's log-likelihood ratio (1993), at which a pair is chance once in a thousand times.
_MIN_LIKELIHOOD_RATIO = 10.83
# A phrase accounts for at least this share of the articles that have its rarer word.
_MIN_SHARE = 0.4


def names_and_nouns(teasers: Iterable[Teaser]) -> list[str]:
    """The key terms that headlines use. Those found only in summaries are often photo credits."""
    found = []
    for title, summary in teasers:
        in_title = {subject_key([word]): title[start:end] for word, start, end in spans(title)}
        for _, label, narrower in concepts_of(title, summary):
            keys = subject_key(words(label)).split()
            if narrower is not None or keys[-1] not in in_title:
                continue
            if len(keys) > 1:
                found += [label, *_surname(label)]
            elif _is_seldom_verb(fold(label)) or (not label.islower() and label in summary):
                # The headline has a noun's usual number: "wages", and not "wage".
                written = re.split("['’]", in_title[keys[0]])[0]
                found.append(written.lower() if label.islower() else label)
    return [label for label in found if not is_plain(fold(label), DEFAULT_LANGUAGE)]


def collocations(teasers: Iterable[Teaser]) -> list[str]:
    """The pairs of words that go together, such as "student loans", in their commonest spelling."""
    word_counts, pair_counts = FreqDist(), FreqDist()
    spellings: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    in_titles = set()
    for title, summary in set(teasers):
        text, language = f"{title}\n{summary}", language_of(title, summary)
        runs = unbroken_runs(text)
        pairs = set()
        for first, second in (pair for run in runs for pair in pairwise(run)):
            is_possessive = text[first.end - 2 : first.end] in ("'s", "’s")
            if not is_possessive and _may_be_phrase(first.word, second.word, language):
                pair = subject_key([first.word]), subject_key([second.word])
                pairs.add(pair)
                if second.end <= len(title):
                    in_titles.add(pair)
                spellings[pair][text[first.start : second.end]] += 1
        # Counted once for each article, so that one which repeats itself makes no phrase.
        word_counts.update({subject_key([span.word]) for run in runs for span in run})
        pair_counts.update(pairs)

    finder = BigramCollocationFinder(word_counts, pair_counts)
    finder.apply_freq_filter(_MIN_ARTICLES)
    finder.apply_ngram_filter(lambda *pair: pair not in in_titles)
    finder.apply_ngram_filter(
        lambda *pair: pair_counts[pair] < _MIN_SHARE * min(word_counts[word] for word in pair)
    )
    return [
        _usual_spelling(spellings[pair])
        for pair in finder.above_score(BigramAssocMeasures.likelihood_ratio, _MIN_LIKELIHOOD_RATIO)
    ]


def _may_be_phrase(first: str, second: str, language: str) -> bool:
    """In English, a phrase ends in a noun or a name, and does not open with an inflected verb."""
    pair = first, second
    if any(len(word) < 2 or word[0].isdigit() or is_stop_word(word, language) for word in pair):
        return False
    if language != DEFAULT_LANGUAGE:
        return True
    is_inflected = first.endswith(("ed", "s")) or first in wordnet.table().irregular
    return (
        _is_noun_or_name(second)
        and (not is_inflected or _is_noun_or_name(first))
        and not all(is_plain(word, language) for word in pair)
    )


def _is_noun_or_name(word: str) -> bool:
    if noun := wordnet.noun_of(word):
        return wordnet.is_often_noun(word, noun)
    return wordnet.other_uses_of(word) is None


def _is_seldom_verb(word: str) -> bool:
    """Stricter than `_is_noun_or_name`: in a headline, "favor" or "demands" may be the verb."""
    other_uses, noun = wordnet.other_uses_of(word), wordnet.noun_of(word)
    return other_uses is None or bool(noun and wordnet.uses_of(noun) + 2 >= 2 * other_uses)


def _surname(label: str) -> Iterator[str]:
    """Headlines leave out first names. A last word that is a noun, as in "White House", is none."""
    _, space, last = label.rpartition(" ")
    if space and last.istitle() and not wordnet.noun_of(fold(last)):
        yield last


def _usual_spelling(counts: Counter[str]) -> str:
    """Lower case counts double, as a headline may capitalise every word."""
    return max(counts, key=lambda spelling: (counts[spelling] * (1 + spelling.islower()), spelling))
