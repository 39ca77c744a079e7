"""What the fake databases refuse to exceed."""

MAX_ROWS = 200_000
"""In one table or one result."""
MAX_MESSAGE_BYTES = 16 << 20
"""One statement, or one message of a wire protocol."""
MAX_LOAD_BYTES = 64 << 20
"""The data of one COPY or LOAD DATA, and one .sql fixture."""
MAX_TEXT_LENGTH = 16 << 20
MAX_TRANSLATED_LENGTH = 3 * MAX_MESSAGE_BYTES
MAX_QUERY_SECONDS = 20.0
MAX_MEMORY = "1GB"
MAX_RECORDED_STATEMENTS = 500
MAX_RECORDED_LENGTH = 20_000
