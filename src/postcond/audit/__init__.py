"""Claims against outcomes."""
