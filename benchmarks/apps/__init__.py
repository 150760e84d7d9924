"""Real applications, and the labelled states that benchmarks/real_apps.py puts them in."""
