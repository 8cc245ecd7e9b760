"""A linear model as one SELECT, for DuckDB or PostgreSQL."""
