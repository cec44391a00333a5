"""Rules, the messages that wait for their destinations, and subscriptions to digests."""
