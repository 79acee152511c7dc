"""Reading a file: its format, then its layout, then its cells. No database is involved."""
