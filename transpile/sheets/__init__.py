"""What the report shows of one script, gathered while a worker still has its model."""
