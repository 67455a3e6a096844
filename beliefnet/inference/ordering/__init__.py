"""Elimination orders, and the buckets that an order makes."""
