"""Why each headline is what it is: the factors that multiply to it."""
