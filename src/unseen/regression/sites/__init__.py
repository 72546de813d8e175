"""What models of sites, each visited several times, share: their records, years, checks and fit."""
