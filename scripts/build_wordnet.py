"""Rebuilds the table of nouns that concept interests use. The same WordNet gives the same bytes.

apt-get install wordnet-base
python scripts/build_wordnet.py [/usr/share/wordnet]
"""

import io
import lzma
import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import nltk
from msgspec import msgpack
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from shared.models.reader.concepts import wordnet

DEBIAN_FOLDER = "/usr/share/wordnet"
LEXICOGRAPHER_FILES = 45


class DebianWordNet(WordNetCorpusReader):  # type: ignore[misc]
    """Reads Debian's WordNet, which lacks `lexnames` and the index that maps between versions."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{n} {n} 0\n" for n in range(LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        return None


def build(folder: Path) -> wordnet.Table:
    nltk.data.path.append(str(folder))
    with warnings.catch_warnings(action="ignore"):  # nltk warns that other languages are missing
        reader = DebianWordNet(str(folder), None)
    synsets = list(reader.all_synsets("n"))
    numbers = {synset: number for number, synset in enumerate(synsets)}
    descendants = Counter(above for synset in synsets for above in synset.closure(_broader))
    tagged = {key: int(count) for key, _, count in _rows(folder / "cntlist.rev")}

    def numbered(linked: list[Any]) -> tuple[int, ...]:
        return tuple(sorted(numbers[synset] for synset in linked if synset in numbers))

    senses = [
        wordnet.Sense(
            words=tuple(name.replace("_", " ") for name in synset.lemma_names()),
            kind=int(synset.lexname()),
            depth=synset.max_depth(),
            descendants=descendants[synset],
            broader=numbered(_broader(synset)),
            subjects=numbered(synset.topic_domains()),
            wholes=numbered(synset.part_holonyms() + synset.member_holonyms()),
            is_instance=bool(synset.instance_hypernyms()),
        )
        for synset in synsets
    ]
    uses: dict[str, dict[int, int]] = {}
    for name in sorted(reader.all_lemma_names("n")):
        for lemma in reader.lemmas(name, "n"):
            of_noun = uses.setdefault(wordnet.folded(name), {})
            of_noun.setdefault(numbers[lemma.synset()], tagged.get(lemma.key(), 0))
    return wordnet.Table(
        senses=senses,
        nouns={noun: tuple(counts) for noun, counts in uses.items()},
        uses={noun: tuple(count.values()) for noun, count in uses.items() if any(count.values())},
        other_uses=_other_uses(reader, tagged),
        irregular={
            wordnet.folded(form): wordnet.folded(base)
            for part in ("adj", "verb", "noun")
            for form, base, *_ in _rows(folder / f"{part}.exc")
        },
    )


def _other_uses(reader: DebianWordNet, tagged: dict[str, int]) -> dict[str, int]:
    uses = {name: 0 for part in "var" for name in reader.all_lemma_names(part) if name.isalpha()}
    for key, count in tagged.items():
        name, _, place = key.partition("%")
        if name in uses and not place.startswith("1"):  # 1 marks a noun
            uses[name] += count
    return dict(sorted(uses.items()))


def _broader(synset: Any) -> list[Any]:
    return [*synset.hypernyms(), *synset.instance_hypernyms()]


def _rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()]


if __name__ == "__main__":
    built = build(Path(sys.argv[1] if len(sys.argv) > 1 else DEBIAN_FOLDER))
    destination = Path(wordnet.__file__).with_name(wordnet.TABLE_NAME)
    destination.write_bytes(lzma.compress(msgpack.encode(built)))
    print(f"{len(built.senses):,} senses in {destination.stat().st_size:,} bytes")
