"""What a job is handed when it runs, locally or on Lambda."""
