"""From the bytes of a run or of qrels to checked rows."""
