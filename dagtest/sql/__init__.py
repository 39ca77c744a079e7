"""From SQL text to its errors, the tables that it reads and writes, and the columns that they get."""
