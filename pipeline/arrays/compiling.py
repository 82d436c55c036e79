"""Numba's cache of machine code: filling it for all kernels at once, and loading from it quickly.

A kernel is compiled for the types of the arguments that it is called with. So the first kernel that
is not in the cache starts a process that runs a sample of every command, which calls them all.
"""

import contextlib
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import locket
import numba
import xxhash
from numba.core import caching, event, registry

SAMPLES_MODULE = "casline.app.samples"
_PACKAGE = Path(__file__).parents[2]
_KNOWS_NUMBA = (0, 61) <= numba.version_info.short <= (0, 68)
"""Whether this Numba has the private attributes that `_KernelCache` loads faster with."""
_logger = logging.getLogger("casline")


def enable_cache(compiled: Any) -> None:
    """Makes a Numba function keep its machine code on disk, if any folder for that is writable."""
    with contextlib.suppress(RuntimeError):
        compiled._cache = _KernelCache(compiled.py_func)
    # Our kernels use no extension of Numba, and looking for them reads every installed package.
    compiled._compilation_chain_init_hook = lambda: None


class _KernelSerializer(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Stores a kernel without the Python environments of the functions that it calls.

    Only functions in object mode read theirs, and unpickling one imports its module: for
    `np.empty`, much of Numba's compiler.
    """

    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        *parts, environments = super().reduce(compiled)
        return (*parts, () if _KNOWS_NUMBA else environments)


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """One kernel's cache, which loads without setting up the compiler or parsing LLVM bitcode."""

    _impl_class = _KernelSerializer

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Returns the kernel as compiled for these types; None if it is yet to be compiled."""
        loaded = self._load(signature, context)
        if loaded is None:
            compile_all_kernels()
            loaded = self._load(signature, context)
        return loaded

    def _load(self, signature: Any, context: Any) -> Any:
        if not _KNOWS_NUMBA:
            return super().load_overload(signature, context)
        _register_runtime()
        stored = None
        with self._guard_against_spurious_io_errors():
            stored = self._cache_file.load(self._index_key(signature, context.codegen()))
        if stored is None:
            return None
        # The bitcode is needed only to compile another kernel that calls this one.
        (name, kind, (machine_code, bitcode)), description, *rest = stored
        library = name, kind, (machine_code, _empty_bitcode())
        context.codegen()._engine._defined_symbols.add(description.llvm_cpython_wrapper_name)
        loaded = self._impl.rebuild(context, (library, description, *rest))
        loaded.library._get_module_for_linking = cache(lambda: llvm.parse_bitcode(bitcode))
        return loaded


@cache
def _register_runtime() -> None:
    """Tells LLVM where the C functions of Numba's runtime are.

    Numba's own set-up also compiles the rest of the runtime, which each cached kernel has already.
    """
    from numba.core.runtime import _nrt_python

    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


@cache
def _empty_bitcode() -> bytes:
    return bytes(llvm.parse_assembly("").as_bitcode())


@cache
def compile_all_kernels() -> None:
    """Fills the cache from another process and logs its progress, unless that has been done.

    If this fails, or with `CASLINE_COMPILE=lazy`, each kernel is compiled when it is called.
    """
    # Where Python is embedded, `sys.executable` is some other program.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    is_lazy = os.environ.get("CASLINE_COMPILE") == "lazy"
    if is_lazy or not is_python or _cache_folder() is None or _are_all_compiled():
        return
    environment = os.environ | {"CASLINE_COMPILE": "lazy", "OPENBLAS_NUM_THREADS": "1"}
    if numba.config.CACHE_DIR:  # the samples run in another working folder
        environment["NUMBA_CACHE_DIR"] = str(Path(numba.config.CACHE_DIR).absolute())
    with (
        contextlib.suppress(OSError),
        subprocess.Popen(
            [sys.executable, "-P", "-m", SAMPLES_MODULE],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            text=True,
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                _logger.info(line.rstrip())
        except BaseException:  # such as Ctrl-C
            process.terminate()
            raise


@contextlib.contextmanager
def compiling_all() -> Iterator[bool]:
    """Locks the cache, and yields whether it is still to be filled. After the block it is full."""
    with locket.lock_file(str(_stamp_path().with_suffix(".lock"))):
        yield not _are_all_compiled()
        _stamp_path().write_text(_kernels_checksum())


@cache
def _cache_folder() -> Path | None:
    """Returns where Numba caches this folder's kernels; None if it has no writable place."""
    try:
        return Path(caching.FunctionCache(enable_cache).cache_path)
    except RuntimeError:
        return None


def _stamp_path() -> Path:
    """Returns the file that holds the `_kernels_checksum` for which all were compiled."""
    folder = _cache_folder()
    assert folder
    return folder / f"kernels.{sys.implementation.cache_tag}.txt"


def _are_all_compiled() -> bool:
    try:
        return _stamp_path().read_bytes() == _kernels_checksum().encode()
    except OSError:
        return False


@cache
def _kernels_checksum() -> str:
    """Returns a checksum of Numba's version, the processor, and the modules that have kernels."""
    processor = registry.cpu_target.target_context.codegen().magic_tuple()
    digest = xxhash.xxh3_128(repr((numba.__version__, processor)).encode())
    for folder in ("pipeline", "annotators"):
        for path in sorted((_PACKAGE / folder).rglob("*.py")):
            if b"kernel\ndef " in (source := path.read_bytes().replace(b"\r", b"")):
                digest.update(source)
    return digest.hexdigest()


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Logs once that this process itself compiles a kernel, to explain the wait."""

    has_logged = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if module.startswith("casline.") and not self.has_logged:
            self.has_logged = True
            if _cache_folder():
                _logger.info("compiling what this input needs; the result is kept for later runs")
            else:
                _logger.info(
                    "compiling, as each run must until NUMBA_CACHE_DIR is a writable folder"
                )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
