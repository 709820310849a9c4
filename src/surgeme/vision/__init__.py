"""From frames to screen, background, wire, tip, lumen and contacts."""
