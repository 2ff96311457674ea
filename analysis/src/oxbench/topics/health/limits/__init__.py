"""The user's limits: their file, and the test of rows against them."""
