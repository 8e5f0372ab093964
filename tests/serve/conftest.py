from contextlib import ExitStack

import pytest

from tests.serve.harness import Site


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *replies, **options: Site(stack, *replies, **options)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param
