"""The six sites. Their data is seeded, so every run of a task meets the same."""
