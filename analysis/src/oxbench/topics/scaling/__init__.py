"""How the speed grows with ranks and threads."""
