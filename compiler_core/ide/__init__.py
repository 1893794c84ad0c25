"""What an editor asks about the code: navigation, descriptions and completion. It knows nothing of LSP."""
