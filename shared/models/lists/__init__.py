"""The board, and the orders in which lists show it."""
