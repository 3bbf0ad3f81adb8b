"""Decision trees on the UCI mushroom records, and an answer that fails safe."""
