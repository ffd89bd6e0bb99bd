"""What the recall operation is made of: filters, the indexes, and the answer as it is shown."""
