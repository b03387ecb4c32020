"""What runs the stages: a project's files, Hydra, engines, and output that is whole or absent."""
