"""From records to words, tables and figures. Nothing here computes a statistic."""
