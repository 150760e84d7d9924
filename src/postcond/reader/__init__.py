"""A model that reads an agent's final message. It never sees what is expected, and never judges."""
