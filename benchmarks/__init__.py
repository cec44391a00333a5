"""What Newsvane's speed and cost are measured with. docs/methods/speed.md has the figures."""
