"""Tables to and from files."""
