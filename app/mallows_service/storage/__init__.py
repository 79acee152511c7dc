"""The database: connections, tables, and the rules for writing and reading what users said."""
