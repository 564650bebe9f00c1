"""The Pairena site. Importing this package does not start Django."""
