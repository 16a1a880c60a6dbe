"""Finding groups in unlabelled images, and reporting what sets each apart."""
