"""One module for each command. Each imports the slow libraries only inside `run`."""
