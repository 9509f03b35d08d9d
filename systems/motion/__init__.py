"""Motion: from the steering that was asked for to what a solid body can do."""
