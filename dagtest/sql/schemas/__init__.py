"""Which columns a table has when a task runs, and how sure that is."""
