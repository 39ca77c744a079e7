"""The statements. Importing a module registers its own; a statement that none registers is unsupported."""
