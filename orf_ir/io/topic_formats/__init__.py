"""A parser for each format of topics. Each gives a list of `Topic`."""
