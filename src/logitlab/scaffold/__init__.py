"""The files of a user's project: those of a new one, and what an upgrade makes of them."""
