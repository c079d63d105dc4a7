"""The public functions, by subject. Each imports the slow libraries only when it is called."""
