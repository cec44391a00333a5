"""What lets a job resume: its head, its pending work and its last run."""
