"""From bytes, a data frame or an array to a table of unread cells. Nothing here knows of a design."""
