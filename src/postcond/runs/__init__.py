"""Tasks, run records, and the files that other tools write about their runs."""
