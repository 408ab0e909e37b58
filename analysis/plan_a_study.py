"""How many people does it take to tell exemplars from a linear bound with the shapes?"""

import percat

# A quick look. Leave n out for power to within .05.
results = percat.recover(
    "stewart2002-exp2", ["gcm", "linear"], n=20, sizes=[20, 40], out="results/plan"
)
print("Simulated data", results["confusion"], results["power"], results.report, sep="\n\n")
