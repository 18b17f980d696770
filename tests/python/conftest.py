import os

import pytest
from support import BACKENDS, Backend

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["JAX_ENABLE_X64"] = "true"


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Each array library, on each device."""
    return Backend(request.param)
