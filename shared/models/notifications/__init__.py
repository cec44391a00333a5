"""What is worth telling, when, and in what words."""
