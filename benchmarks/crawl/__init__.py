"""Material for testing a cleaner: good prose from the public data sets, and seeded junk.

Every source is cut in two. Limits are tuned on the "dev" half, and figures come from "test".
"""
