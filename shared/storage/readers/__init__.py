"""Accounts, their secrets, and what each reader has done and chosen."""
