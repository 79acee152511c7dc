"""The shapes of requests and replies. They need pydantic alone, so clients can share them."""
