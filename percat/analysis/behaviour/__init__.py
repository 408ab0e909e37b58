"""What people did, before any model: accuracy, response times and recognition."""
