"""Finding bone, femoral head and labrum."""
