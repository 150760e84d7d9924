"""Running an agent on tasks, each in a browser of its own."""
