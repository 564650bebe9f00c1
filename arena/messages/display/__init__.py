"""Messages as safe HTML, for `static/web/messages.css`. It needs no script."""
