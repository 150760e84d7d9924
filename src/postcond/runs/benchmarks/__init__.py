"""Other benchmarks' tasks, as contracts.

Each task gives two. One agrees with the original grader, quirks included; the other is ours. Where that grader folds
or converts values before it compares them, the evidence is rewritten likewise, and the ordinary checks do the judging.
"""
