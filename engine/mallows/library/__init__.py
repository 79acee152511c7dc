"""What `import mallows` offers: fits from arrays and data frames, with no server."""
