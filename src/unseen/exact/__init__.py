"""The exact engine. It knows priors and observations only through their protocols."""
