"""HTTP plumbing shared by the fakes, and canned replies for other hosts."""
