"""Finding and weighing the modes that local moves cannot pass between."""
