"""A study's labelled data set as one zip, which imports into an empty study unchanged."""
