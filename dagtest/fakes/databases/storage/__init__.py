"""Tables as immutable Python values. DuckDB evaluates queries over copies of them, and holds no state of its own."""
