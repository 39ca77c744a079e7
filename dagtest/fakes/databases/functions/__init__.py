"""The SQL functions. Importing a module registers its own; a function that none registers is unsupported."""
