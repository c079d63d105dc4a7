"""Work on threads, and what it must leave as it found it."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from orf_ir.threads import in_threads


def test_calls_that_overlap_give_blas_its_threads_back(monkeypatch):
    monkeypatch.setenv("ORF_IR_THREADS", "2")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(3, user_api="blas"):
        before = threadpool_info()
        if not any(pool["user_api"] == "blas" for pool in before):
            pytest.skip("this BLAS cannot be limited")
        first = in_threads(abs, range(20))
        second = in_threads(abs, range(20))
        assert next(first) == next(second) == 0
        assert list(first) == list(range(1, 20))
        assert threadpool_info() != before
        second.close()
        assert threadpool_info() == before
