"""Priors: the families, the socks prior, adapters for Python objects, and the text form."""
