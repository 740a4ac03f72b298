"""The jobs that join tables, judge claims, draw figures and write the page."""
