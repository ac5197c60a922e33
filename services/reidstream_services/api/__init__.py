"""HTTP, server-sent events, metrics and the web page."""
