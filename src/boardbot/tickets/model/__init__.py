"""The data that a ticket is made of."""
