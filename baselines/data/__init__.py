"""What models read: packed images and features, questions as numbers, and batches of both."""
