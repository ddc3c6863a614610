from threadpoolctl import threadpool_info, threadpool_limits

from latefusion.solvers.threads import numpy_threads_only


def threads():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


def test_only_scipys_own_pool_is_held_and_it_gets_its_threads_back():
    with threadpool_limits(2):
        before = threads()
        with numpy_threads_only():
            assert threads() == {path: 1 if "scipy.libs" in path else n for path, n in before.items()}
        assert threads() == before
