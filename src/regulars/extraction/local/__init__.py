"""The default extractor: small models over one multilingual encoder, with no key, server or PyTorch."""
