import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.text import memo
from shared.text.words import MAX_WORD_LENGTH, spans, words

AWKWARD_TEXT = st.text(st.sampled_from("aAlsSdC19 .,'’+#&-_éİßσ東京の\u0301\u00ad\n")) | st.text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and C.", "c++ c# and c"),
        ("The U.S. and the US", "the us and the us"),
        ("covid-19 COVID19 Covid‑19", "covid 19 covid 19 covid 19"),
        ("log4j mp3 S3", "log4j mp3 s3"),
        ("Ada's Ada’s ADA'S 'Ada' readers'", "ada ada ada ada readers"),
        ("don't don’t O'Brien", "dont dont obrien"),
        ("l'été dell’anno", "l ete dell anno"),
        ("AT&T, R&D, rock&roll", "at&t r&d rock roll"),
        ("1,000 or 3.14, then 1,2", "1000 or 3.14 then 1 2"),
        ("It ended.Then node.js—snake_case", "it ended then node js snake case"),
        ("Café cafe\u0301 Straße İzmir Łódź ﬁn ＡＩ", "cafe cafe strasse izmir lodz fin ai"),
        ("ΟΔΟΣ οδός", "οδοσ οδοσ"),
        ("Новый ёж", "новый еж"),
        ("Zei\u00adtung", "zeitung"),
        ("हिन्दी समाचार।", "हिन्दी समाचार"),
        ("北京大学，雨", "北京 京大 大学 雨"),
        ("新型iPhoneが発売", "新型 iphone が発 発売"),
        ("… 🙂 \ud800 \0", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_spans_point_at_what_was_written():
    text = "“Café’s” U.S. 北京人"
    assert [text[start:end] for _, start, end in spans(text)] == ["Café’s", "U.S", "北京", "京人"]


@given(AWKWARD_TEXT)
def test_spans_and_words_agree(text):
    assert [span.word for span in spans(text)] == words(text)


@given(AWKWARD_TEXT)
def test_a_word_is_never_empty_or_long(text):
    assert all(0 < len(word) <= MAX_WORD_LENGTH for word in words(text + "x" * 100))


def test_memos_share_one_bound(monkeypatch):
    monkeypatch.setattr(memo, "MAX_ENTRIES", 10)
    first, second = memo.Memo(len), memo.Memo(len)
    for number in range(100):
        assert first[b"%03d" % number] == second[b"%03d" % number] == 3
        assert len(first) + len(second) <= 10
