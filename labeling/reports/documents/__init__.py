"""Reports as PDF. These modules are slow to import, so they are loaded when first needed."""
