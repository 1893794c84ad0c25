"""Text to logical statements: source forms, continuation, preprocessing and positions."""
