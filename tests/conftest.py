import os

# Tests run side by side, one for each core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
