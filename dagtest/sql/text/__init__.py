"""What the tokens of SQL show, without a parser."""
