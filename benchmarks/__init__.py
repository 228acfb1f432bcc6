"""Measurements of speed, memory and endurance. Run each as `python -m benchmarks.NAME`."""
