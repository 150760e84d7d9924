"""Six practice sites, tasks on them, faults that leave the ready marker green, and scripted reference agents."""
