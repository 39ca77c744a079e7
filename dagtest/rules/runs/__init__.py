"""What dry runs show."""
