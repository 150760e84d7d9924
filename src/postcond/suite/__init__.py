"""Many runs at once: grading recorded ones, and running an agent on tasks."""
