"""What the command line and the language server both use. It does not import pygls, which is slow to load."""
