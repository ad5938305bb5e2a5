"""Scripts that train the weights of the local extractor. See README.md in this folder."""
