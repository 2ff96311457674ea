"""Where a program's time goes. It reads profiles and not rows, so it is not in `TOPICS`."""
