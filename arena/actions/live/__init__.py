"""Running live battles on the web server's event loop."""
