"""A linear model as one Python file, JavaScript module or SQL query that needs no library."""
