import os

import tracker  # noqa: F401  (turns onnxruntime's telemetry off before any test imports it)

# Tests run side by side, one for each core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
