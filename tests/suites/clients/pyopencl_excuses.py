"""A pytest plug-in that turns the excused failures of PyOpenCL's suite into expected failures."""

import os
from collections.abc import Generator

import pyopencl as cl
import pytest
from excuses import Failure, reason_to_excuse


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Function) -> Generator[None, None, None]:
    try:
        yield
    except Exception as error:
        device = cl.get_platforms()[0].get_devices()[0]
        failure = Failure(
            device=os.environ["SOFTGEN_DEVICE"],
            test=item.originalname,
            error=str(error),
            device_version=device.version,
            device_extensions=device.extensions.split(),
        )
        if reason := reason_to_excuse("pyopencl", failure):
            pytest.xfail(reason)
        raise
