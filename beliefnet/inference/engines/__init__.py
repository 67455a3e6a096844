"""What answers questions about one network: an engine for each kind."""
