"""Tables that go into a two-column paper as they are: never scaled, and never below 8 pt."""
