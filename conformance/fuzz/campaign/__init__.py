"""A campaign: the job that runs generated cases, and follows up each new failure to a small witness."""
