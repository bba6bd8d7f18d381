"""The registry, configs and the model folder. Nothing here uses PyTorch."""
