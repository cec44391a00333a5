import pytest

from shared.text.languages import detect_language


@pytest.mark.parametrize(
    ("title", "language"),
    [
        ("Die Regierung will die Steuern für Familien senken", "german"),
        ("Les prix de l'énergie sont en hausse dans le nord", "french"),
        ("El gobierno anuncia una ley para los puertos", "spanish"),
        ("Governo não vai mudar as regras da eleição", "portuguese"),
        ("Il governo approva la legge sulla scuola", "italian"),
        ("Het kabinet wil een nieuwe wet voor scholen", "dutch"),
        ("Regeringen vill inte höja skatten på el", "swedish"),
        ("Rząd nie zgadza się na nowe podatki", "polish"),
        ("Η κυβέρνηση αλλάζει τον νόμο για τα λιμάνια", "greek"),
        ("Правительство не будет менять закон о портах", "russian"),
    ],
)
def test_a_title_shows_its_language(title, language):
    assert detect_language(title) == language


@pytest.mark.parametrize(
    "title",
    [
        "",
        "Rust 2.0",
        "Die Hard",
        "Man dies in war",
        "Los Angeles café",
        "Le Pen wins",
        "LG新款手机",
    ],
)
def test_a_foreign_looking_word_is_not_enough(title):
    assert detect_language(title) == "english"
