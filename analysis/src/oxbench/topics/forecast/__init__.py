"""What a GPU would do for a program or a kernel that has run on a CPU alone."""
