import tempfile

import pytest


@pytest.fixture(scope="session", autouse=True)
def own_mpi_folder():
    """An Open MPI job that ends removes the shared folder of sessions under one that starts."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMPI_MCA_orte_tmpdir_base", folder)
        yield
