"""Every refusal is one of these. Its message says what is wrong, where, and what to do."""


class UnseenError(ValueError):
    """The base of all errors that `unseen` raises on purpose."""


class InputError(UnseenError):
    """A value, option or file cannot be used as given."""


class UsageError(UnseenError):
    """The words of a command cannot be understood."""


class ImpossibleDataError(UnseenError):
    """No population that the prior allows could have produced the data."""


class ImproperPosteriorError(UnseenError):
    """Neither the data nor the prior put an upper end on the population."""
