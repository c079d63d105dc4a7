"""Tables and plots of what the other parts have measured."""
