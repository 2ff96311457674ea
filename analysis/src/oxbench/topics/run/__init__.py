"""What was run, and what was left out of the findings."""
