"""Window features, change points, recognisers, decoding and scoring."""
