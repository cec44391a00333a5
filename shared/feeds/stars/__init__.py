"""Reads the starred articles that other feed readers export."""
