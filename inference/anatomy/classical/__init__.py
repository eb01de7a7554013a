"""The dynamic paper's pipeline: phase symmetry, attenuation, MSAC and a random forest."""
