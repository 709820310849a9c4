"""A trial against the best ones: reference bands, what to practise, and an alignment."""
