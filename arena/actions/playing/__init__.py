"""The models' side of people's games, on the web server's event loop."""
