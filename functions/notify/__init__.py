"""The notify job: tells webhooks, chat rooms and readers of new articles."""
