"""The protocols by which clients reach the engine."""
