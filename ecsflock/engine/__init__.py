"""What the rest stands on. It knows no flock and no rule."""
