"""Rating a trial from its metrics, and finding out whether the rating can be trusted."""
