"""Reading, writing and checking runs, qrels and topics."""
