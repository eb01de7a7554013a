"""Pages: views, forms, templates, scripts and styles."""
