"""Plain functions in a registry, each with its unit, needs, direction and source."""
