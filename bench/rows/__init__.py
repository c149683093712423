"""The groups of rows. Each is a generator, whose docstring is printed under the table as its method."""
