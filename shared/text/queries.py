"""A search query's tokens: words, quotations and operators."""

import re

_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」＂", '"'))
_TOKEN = re.compile(
    r"""
    (?P<sign> (?<!\S) [+-] (?=[\w"]) (?![0-9]{1,3}\b) )?         # -5 is a number, -2020 is not
    (?: (?P<field>title|site|category|after|before) :
        (?:[ ](?=[0-9]{4}|\w+\.\w))? (?=\S) )?                  # "Building site: no pay" is prose
    (?: (?<![a-z0-9]) "(?P<quoted>[^"]*)" | "?(?P<bare>[^\s"]+) )  # 27" is inches
    """,
    re.VERBOSE | re.IGNORECASE,
)
URL = re.compile(r"https?://\S|www\.\S|[\w-]+(\.[\w-]+)*\.[a-z]{2,}/", re.IGNORECASE)


def query_tokens(text: str) -> list[re.Match[str]]:
    """Each match has the groups `sign` and `field`, and either `quoted` or `bare`."""
    return list(_TOKEN.finditer(text.translate(_QUOTES)))


def wanted_text(query: str) -> str:
    """The words that a query asks for, without its exclusions, filters, addresses and operators."""
    values = (
        token["quoted"] or token["bare"]
        for token in query_tokens(query)
        if token["sign"] != "-" and (token["field"] or "title").lower() == "title"
    )
    return " ".join(value for value in values if value and value != "OR" and not URL.match(value))
