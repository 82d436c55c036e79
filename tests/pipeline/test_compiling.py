import importlib.util
import logging
import subprocess
import sys

import pytest

from casline.app import samples
from casline.pipeline.arrays import compiling
from tests.support.running import casline

KERNELS = """
from casline.pipeline.arrays.kernels import kernel

@kernel
def double(number):
    return 2 * number

@kernel
def quadruple(number):
    return double(double(number))
"""


@pytest.fixture
def compile_all(monkeypatch, here):
    """Returns `compile_all_kernels` for an empty cache, with samples that only print a line."""
    (here / "printing.py").write_text("print('compiling: 1 of 1')")
    monkeypatch.setenv("PYTHONPATH", str(here))
    monkeypatch.delenv("CASLINE_COMPILE", raising=False)
    monkeypatch.setattr(compiling, "SAMPLES_MODULE", "printing")
    monkeypatch.setattr(compiling, "_cache_folder", lambda: here)
    return compiling.compile_all_kernels.__wrapped__


def test_the_samples_run_and_are_logged_until_the_cache_is_full(compile_all, caplog, monkeypatch):
    with caplog.at_level(logging.INFO, "casline"):
        compile_all()
        with compiling.compiling_all() as is_needed:
            assert is_needed
        compile_all()
        assert caplog.messages == ["compiling: 1 of 1"]
        monkeypatch.setattr(compiling, "_kernels_checksum", lambda: "after an upgrade")
        compile_all()
    assert len(caplog.messages) == 2


def test_an_interrupted_compilation_is_taken_up_again(compile_all):
    with pytest.raises(KeyboardInterrupt), compiling.compiling_all():
        raise KeyboardInterrupt
    with compiling.compiling_all() as is_needed:
        assert is_needed


def test_a_new_kernel_can_call_one_from_the_cache(here, monkeypatch):
    monkeypatch.setattr(compiling, "compile_all_kernels", lambda: None)
    (here / "doubling.py").write_text(KERNELS)

    def imported():
        spec = importlib.util.spec_from_file_location("doubling", here / "doubling.py")
        monkeypatch.setitem(
            sys.modules, "doubling", module := importlib.util.module_from_spec(spec)
        )
        spec.loader.exec_module(module)
        return module

    assert imported().double(3) == 6
    module = imported()
    assert (module.double(4), module.quadruple(4)) == (8, 16)
    assert module.double.stats.cache_hits and not module.double.stats.cache_misses


def test_every_sample_command_works(here):
    samples.write_sample_files()
    for command_lines in samples.SAMPLES.values():
        for command_line in command_lines:
            done = casline(*command_line.split())
            assert done.status == 0, done.err


def with_imports_listed(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "casline.app.main", *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_annotating_a_file_loads_no_slow_library_that_it_does_not_need(here):
    """A kernel that calls `np.searchsorted` or the like would import SciPy's linear algebra."""
    (here / "a.txt").write_text("Dogs bark.")
    assert casline("run", "a.txt", "-o", "first").status == 0  # the compiler needs SciPy
    imports = with_imports_listed("run a.txt -o out").stderr
    assert "NNS" in (here / "out/a.txt.xmi").read_text()
    unneeded = ("scipy.linalg", "fsspec", "asyncio", "markup.reading", "json_scanner")
    assert [name for name in unneeded if name in imports] == []


@pytest.mark.parametrize("arguments", ["--help", "run --help"])
def test_help_loads_no_numpy(arguments):
    done = with_imports_listed(arguments)
    assert "Annotate documents" in done.stdout
    assert "typer" in done.stderr and "numpy" not in done.stderr


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="the extra 'neural' is missing")
def test_pytorchs_threads_sleep_while_they_wait(monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    monkeypatch.setenv("OMP_DISPLAY_ENV", "VERBOSE")  # OpenMP then prints the settings in effect
    command = [sys.executable, "-c", "import casline.annotators.neural.fitting"]
    assert "GOMP_SPINCOUNT = '0'" in subprocess.run(command, capture_output=True, text=True).stderr
