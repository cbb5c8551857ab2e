"""A job to its outline, in which spelling no longer hides what scripts share."""
