"""What sqlglot's syntax trees show. Import these modules on first use: sqlglot takes long to load."""
