"""What the labelling page and the camera page share: the server, its token, static files."""
