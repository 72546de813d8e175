"""Mode finding and self-checking importance sampling. Nothing here sees more than a log density."""
