"""From typed columns to effects and their terms. Nothing here sees a label."""
