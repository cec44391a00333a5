"""The default ranker, which learns from its errors. docs/methods/vane.md gives the method."""
