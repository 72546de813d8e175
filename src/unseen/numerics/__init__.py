"""Log-space sums, accurate factorial ratios and sums over huge ranges."""
