"""Whether something observed is what was asked for: values, URLs, words, answers and page queries."""
