"""A thin module for each framework. Each needs the extra of its name, so none is imported here."""
