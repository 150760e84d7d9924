"""Small applications, made from a seed, whose server knows what it received and what it accepted."""
