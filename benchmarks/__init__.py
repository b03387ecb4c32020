"""Speed beside the peers, as ratios within one run. docs/speed.md has the method."""
