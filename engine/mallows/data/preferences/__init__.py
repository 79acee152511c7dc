"""From what people said to the constraints on their rankings."""
