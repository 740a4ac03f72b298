"""Keys, the job graph, launching and publishing. It knows no experiment."""
