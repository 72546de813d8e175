"""One summary record per result, rendered as text, JSON, tables, plots and a report."""
