"""Reading and writing runs, qrels, topics and documents."""
