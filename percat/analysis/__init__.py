"""From trial files to reports: reading, models, fitting, scaling and statistics."""
