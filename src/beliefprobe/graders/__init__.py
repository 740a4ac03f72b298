"""From a response and a reference to right or wrong, one module a grader."""
