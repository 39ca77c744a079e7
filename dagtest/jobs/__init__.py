"""What worker processes do. Only they import these modules."""
