"""One user's rows, and how hard each pulls on the next pick."""
