"""Every write. Each owns its transaction, and sends its news only after commit."""
