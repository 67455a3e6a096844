"""What particular figures add: causal roles, decisions and utilities, and factors."""
