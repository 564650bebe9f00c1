"""Pages. A view checks its input, calls a query or an action, and responds."""
