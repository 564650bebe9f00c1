"""Tools that make files kept in the repository."""
