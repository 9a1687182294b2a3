"""What someone with the wrong compiler, CMake or nvcc is told."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]

# The one older GCC that every machine that runs these tests has.
OLD_GCC = "avr-g++"
OLD_VERSION = subprocess.check_output([OLD_GCC, "-dumpversion"], text=True).strip()


def attempt(*command, **environment):
    """The exit code, and standard error as one line."""
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=200, check=False
    )
    return result.returncode, " ".join(result.stderr.split())


def path_with(name, script):
    program = Path("programs", name).absolute()
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return f"{program.parent}:{os.environ['PATH']}"


def test_an_older_gcc_stops_at_configure_time():
    without_linking = "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"
    code, errors = attempt("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", without_linking, CXX=OLD_GCC)
    assert code != 0
    assert "needs GCC 16 or later" in errors
    assert f"is GCC {OLD_VERSION}" in errors


def test_dev_says_what_it_found_and_how_to_get_the_toolchain():
    path = path_with("cmake", "echo cmake version 3.31.6")
    code, errors = attempt(ROOT / "dev", "build", "no-such-target", CC="no-such-cc", CXX=OLD_GCC, PATH=path)
    assert code == 1
    for part in ("did not find no-such-cc", f"{OLD_GCC} is {OLD_VERSION}", "cmake is 3.31.6", "install_toolchain.sh"):
        assert part in errors


def test_an_unusable_nvcc_is_not_passed_over_in_silence():
    path = path_with("nvcc", "exit 1")
    nvcc = str(Path("programs/nvcc").absolute())
    configure = ("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", "-DPORTCULLIS_GPU_ONLY=ON")

    code, errors = attempt(*configure, "-DPORTCULLIS_CUDA=AUTO", PATH=path, CUDACXX=nvcc)
    assert code == 0
    assert f"WITHOUT CUDA, since {nvcc}" in errors
    assert "CUDAHOSTCXX" in errors
    assert attempt(*configure, "-DPORTCULLIS_CUDA=OFF", PATH=path, CUDACXX=nvcc) == (0, "")
    code, errors = attempt(*configure, "-DPORTCULLIS_CUDA=ON", PATH=path, CUDACXX=nvcc)
    assert code != 0
    assert "enable_language" in errors
