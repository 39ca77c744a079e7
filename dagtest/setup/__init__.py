"""Setting up a repository for dagtest, and saying what state it is in."""
