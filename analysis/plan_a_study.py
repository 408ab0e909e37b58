"""How many people does it take to tell exemplars from a linear bound with the shapes?"""

import percat

results = percat.recover(
    "stewart2002-exp2", ["gcm", "linear"], n=100, sizes=[5, 10, 20], out="results/plan"
)
print("Simulated data", results["confusion"], results["power"], results.report, sep="\n\n")
