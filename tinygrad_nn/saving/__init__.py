"""Files. MLP.save and MLP.load use what is here.

model_file.py  the format of a saved MLP
files.py       writes any file, so that a failure leaves the old one whole
"""

# A larger new model is refused. A parameter takes about 450 bytes, so if you have the
# memory, set this higher. It does not apply to loading a file.
MOST_PARAMETERS = 4_000_000

# The size of the largest model file that is written or read.
MOST_BYTES = 256_000_000
