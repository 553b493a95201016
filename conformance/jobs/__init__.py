"""The job loop: tasks go out to workers, typed events come back, and the controller writes every file."""
