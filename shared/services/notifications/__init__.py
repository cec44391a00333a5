"""Webhooks, chat and mail: setting them up, and sending one message."""
