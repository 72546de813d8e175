"""Help with the decision: which model, how much the prior matters, and whether to go out again."""
