"""The Open Knowledge Format: what a concept is, when to trust one, and whether one is well written."""
