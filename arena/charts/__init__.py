"""Charts as SVG, for pages and for download. No Django."""
