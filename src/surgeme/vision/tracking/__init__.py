"""The parts of the default tracker, which `surgeme.vision.tracker` puts together."""
