"""From a parsed query to DuckDB's SQL.

Every node is resolved and typed here, and rewritten by the one rule that is registered for it. DuckDB sees only
generated names and explicit casts, so its own lenient rules never decide an answer. A node with no rule is unsupported.
"""
