"""What a chain reads and what it holds: the data in lanes and tables, the variables, the draws."""
