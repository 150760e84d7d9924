"""Grading recorded runs in bulk: finding them, pairing them with tasks, and scoring them."""
