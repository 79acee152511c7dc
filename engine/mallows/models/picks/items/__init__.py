"""What is known of the items, from all users' rows and from titles and tags."""
