"""Words that other programs give a meaning to, in the files that postcond writes."""

OLD_YAML_FLAGS = frozenset({"yes", "no", "on", "off", "y", "n"})
"""YAML 1.1 reads these as true or false. A match only puts quotes around a text in a learned contract."""
