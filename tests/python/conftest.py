import os

import pytest
from support import BACKENDS, Backend

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# Streams that share a hardware queue can hold each other up.
os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = "32"
os.environ["JAX_ENABLE_X64"] = "true"


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Each array library, on each device."""
    return Backend(request.param)
