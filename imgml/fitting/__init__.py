"""The training loop and what feeds it. It knows tasks and views by their types, never by name."""
