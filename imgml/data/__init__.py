"""Images and datasets: finding, decoding, labelling, splitting and caching them."""
