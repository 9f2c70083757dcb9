"""The parts of scripts/gpu-check. They need only Python's standard library."""
