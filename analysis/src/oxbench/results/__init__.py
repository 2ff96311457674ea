"""Results files, read into rows and grouped into systems."""
