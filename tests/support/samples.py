"""Model-written articles on two subjects that share no words."""

import random

from shared.core.records import Article, Body, History, stable_id

WORDS = {
    "space": [
        "comet",
        "orbit",
        "telescope",
        "nebula",
        "rocket",
        "lunar",
        "asteroid",
        "galaxy",
        "probe",
        "eclipse",
    ],
    "baking": [
        "sourdough",
        "oven",
        "pastry",
        "yeast",
        "crust",
        "flour",
        "butter",
        "loaf",
        "glaze",
        "biscuit",
    ],
}


def article(title, now, *, text="", category="general", votes=None, **fields):
    history = None if votes is None else History(votes)
    card = Article(stable_id(title), title, category, first_seen=now, history=history, **fields)
    return card, Body(text)


def about(subject, number, now, **fields):
    words = random.Random(f"{subject}{number}").choices(WORDS[subject], k=24)
    title = f"{' '.join(words[:4]).capitalize()} {number}"
    return article(title, now, text=" ".join(words[4:]) + ".", **fields)


def publish(store, offered):
    offered = list(offered)
    store.articles.add(offered)
    return [card for card, _ in offered]
