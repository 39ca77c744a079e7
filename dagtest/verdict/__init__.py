"""Decides, from an exception and the recorded events, whether code failed or could not be run here."""
