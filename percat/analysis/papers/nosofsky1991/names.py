"""What each version of the paper's models is called, and which are nested in which."""

CONTEXT, PROTOTYPE = "context", "prototype"
SHARED_WEIGHTS = "restricted context"
SEPARATE_STRENGTHS = "context, strength by task"
UNIT_STRENGTH = "context, strength 1"
PROPORTIONAL_STRENGTH = "context, strength = frequency"
VALUE_SPECIFIC = "value-specific attention"
CONFIGURAL_ADDED = "context, eye-to-nose added"
CONFIGURAL_INSTEAD = "context, eye-to-nose instead"
CONJOINT, CONJOINT_UNIT = "context conjoint", "context conjoint, strength 1"

# Restricted model, full model, and what a significant test would mean.
NESTED = (
    (SHARED_WEIGHTS, CONTEXT, "attention differs between the tasks"),
    (UNIT_STRENGTH, CONTEXT, "the frequent exemplar is stronger in memory"),
    (PROPORTIONAL_STRENGTH, CONTEXT, "strength is not proportional to frequency"),
    (CONTEXT, SEPARATE_STRENGTHS, "strength differs between the tasks"),
    (CONTEXT, CONFIGURAL_ADDED, "eye-to-nose distance adds to the four dimensions"),
    (CONJOINT_UNIT, CONJOINT, "the frequent exemplar is stronger in memory"),
)
