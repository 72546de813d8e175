"""What capture histories and lists share: the table of records, the models of it, and the check of their fit."""
