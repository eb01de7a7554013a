"""Geometry: fitting shapes to points, and the measurements that follow from them."""
