"""Contracts from good visits, and the question of what a contract would let through. No model is used."""
