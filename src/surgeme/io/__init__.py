"""Files in and out: one module per format, and atomic writes."""
