"""A folder for each topic."""
