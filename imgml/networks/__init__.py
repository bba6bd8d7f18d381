"""Networks, losses and export. This package imports PyTorch, so it is imported only when needed."""
