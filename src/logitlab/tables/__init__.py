"""From files to typed columns. Libraries give a grid of cells; the rules here make the table."""
