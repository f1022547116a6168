"""The claims of the theory. Each module lists its own as `CLAIMS`, and runs none on import."""
