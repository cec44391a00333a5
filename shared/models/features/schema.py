"""The analysis's schema number. It stands alone so that an idle job can check it without numpy."""

# Raise this when `analyse` changes, and have functions/score/backfill.py update stored articles.
# 1: terms alone. 2: with an embedding.
SCHEMA = 2
