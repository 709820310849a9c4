"""Study in, results out: order, cache and workers."""
