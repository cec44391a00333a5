"""Scripts that attach particles to words, or put no spaces between them. Model-written texts."""

import unicodedata

import pytest

from tests.support.clock import NOON
from tests.support.samples import article

TEXTS = {
    "시립 도서관이 문을 열었다": "새 도서관에서는 주말마다 음악회를 엽니다. 생물학자가 강연합니다.",
    "날씨": "내일은 비가 옵니다.",
    "המוזיאון החדש נפתח": "התערוכה במוזיאון החדש של העיר פתוחה לכל התושבים.",
    "חקירה": "המשטרה הגיעה לים.",
    "ข่าวเมือง": "ห้องสมุดประชาชนเปิดให้บริการน้ำดื่มทุกวัน",
    "กีฬา": "นักฟุตบอลของสโมสรต้องซ้อมหนัก",
    "ຂ່າວ": "ນັກຮຽນໄປຫ້ອງສະໝຸດທຸກມື້",
    "ព័ត៌មាន": "សិស្សទៅបណ្ណាល័យរាល់ថ្ងៃ",
    "أخبار": "ذهب الطلاب للمكتبة وبالقطار عادوا إلى بيوتهم ومدارسهم",
    "খবর": "কলকাতায় নতুন গ্রন্থাগারের উদ্বোধন",
}
KOREAN, _, HEBREW, POLICE, THAI, _, LAO, KHMER, ARABIC, BENGALI = TEXTS


@pytest.fixture
def library(indexed):
    indexed(*(article(title, NOON, text=text) for title, text in TEXTS.items()))


def test_a_word_is_found_and_marked_with_whatever_is_attached(library, find):
    for query, title, marked in [
        ("도서관", KOREAN, "도서관"),
        (unicodedata.normalize("NFD", "음악회"), KOREAN, "음악회"),
        ("생물학", KOREAN, "생물학"),
        ("도서관은", KOREAN, "도서관"),
        ("מוזיאון", HEBREW, "במוזיאון"),
        ("תערוכה", HEBREW, "התערוכה"),
        ("לתערוכה", HEBREW, "התערוכה"),
        ("ים", POLICE, "לים"),
        ("ห้องสมุด", THAI, "ห้องสมุด"),
        ("น้ำ", THAI, "น้ำ"),
        ("ห้องสมุด OR ตลาด", THAI, "ห้องสมุด"),
        ("ຫ້ອງສະໝຸດ", LAO, "ຫ້ອງສະໝຸດ"),
        ("បណ្ណាល័យ", KHMER, "បណ្ណាល័យ"),
        ("مكتبة", ARABIC, "للمكتبة"),
        ("القطار", ARABIC, "وبالقطار"),
        ("مدارس", ARABIC, "ومدارسهم"),
        ("গ্রন্থাগার", BENGALI, "গ্রন্থাগারের"),
    ]:
        hits = find(query).hits
        assert [hit.listing.article.title for hit in hits] == [title], query
        assert f"<mark>{marked}</mark>" in hits[0].snippet


def test_a_bare_word_counts_in_the_title_and_is_no_other_word(library, titles):
    assert titles("title:מוזיאון") == [HEBREW]
    assert titles("title:תערוכה") == []
    # "Goal" and "police" differ only in letters that can be prefixes.
    assert titles("מטרה") == []
