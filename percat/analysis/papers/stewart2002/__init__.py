"""Stewart and Chater (2002): its analyses, and its models' predictions."""
