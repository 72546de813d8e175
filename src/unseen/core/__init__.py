"""What every layer shares: the distribution type, notes, exhibits, validation and wording."""
