"""Results in words, tables and figures, and the page that they make up."""
