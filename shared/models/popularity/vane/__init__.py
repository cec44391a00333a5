"""The default ranker, which learns from its errors. docs/ranking.md gives the method."""
