"""The queue, readings, reference labels and blinding."""
