"""The store of compiled kernels. Each run is a new process, which says whether it compiled."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from sources import ROOT

from mdlzip.kernels import machine, store, trust

STEPS = """
from mdlzip.kernels import step
import numpy as np
SCALE, TABLE = 2, np.array([0, 10])

@step
def scaled(x, offset=0):
    return SCALE * x + TABLE[x] + offset
"""
PROGRAM = """
import sys, steps
from mdlzip.kernels import kernel

@kernel
def answer(x):
    return steps.scaled(x) + 100

print(answer(1), "compiled" if "numba" in sys.modules else "loaded")
"""
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("NUMBA_CACHE_DIR", "cache")
    Path("steps.py").write_text(STEPS)
    Path("program.py").write_text(PROGRAM)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    return tmp_path_factory.mktemp("first") / "cache"


@pytest.fixture
def saved(first_run):
    """The file of `answer`, in a store that a first run has filled."""
    if first_run.exists():
        shutil.copytree(first_run, "cache")
    else:
        assert run() == "112 compiled"
        shutil.copytree("cache", first_run)
    (path,) = Path("cache").rglob("*.kernel")
    return path


def start(*args, prelude="", **environment):
    command = [sys.executable, "-c", f"{prelude}\nimport program", *args]
    return subprocess.Popen(command, stdout=PIPE, text=True, env=os.environ | environment)


def run(**options):
    return start(**options).communicate()[0].strip()


def edit(old, new):
    assert old in STEPS
    Path("steps.py").write_text(STEPS.replace(old, new))


def copy_package():
    shutil.copytree(ROOT / "mdlzip", "mdlzip", ignore=shutil.ignore_patterns("__pycache__"))


def test_first_runs_at_once_compile_once():
    answers = [process.communicate()[0] for process in [start() for _ in range(3)]]
    assert sorted(answers) == ["112 compiled\n", "112 loaded\n", "112 loaded\n"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("* x +", "* x -", "92 compiled"),
        ("= 2,", "= 3,", "113 compiled"),
        ("10]", "20]", "122 compiled"),
        ("offset=0", "offset=5", "117 compiled"),
        ("@step", "def unrelated():\n    pass\n\n@step  # A comment.", "112 loaded"),
    ],
)
def test_an_edit_to_an_imported_step(saved, old, new, expected):
    edit(old, new)
    assert run() == expected


def test_an_edit_after_a_failed_save_runs_the_new_code(saved):
    edit("= 2,", "= 3,")
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(prelude=full_disk) == "113 compiled"
    assert list(Path("cache").rglob("*.kernel")) == [saved]
    assert run() == "113 compiled"


def test_a_damaged_kernel_is_compiled_again(saved):
    content = saved.read_bytes()
    saved.write_bytes(content[:96] + bytes(64) + content[160:])
    assert [run(), run()] == ["112 compiled", "112 loaded"]


def test_no_damage_and_no_other_file_passes_the_check(tmp_path):
    shelf, code = store.Shelf(tmp_path / "shelf", "target"), bytes(range(1, 200))
    shelf.write("a", code)
    (path,) = shelf.folder.iterdir()
    content = path.read_bytes()
    assert shelf.read("a") == code
    for at in range(len(content)):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            path.write_bytes(damaged)
            assert shelf.read("a") is None
    for other, name in ((shelf, "b"), (store.Shelf(shelf.folder, "another target"), "a")):
        path.unlink()
        other.write(name, code)
        next(shelf.folder.iterdir()).rename(path)
        assert shelf.read("a") is None


def test_processors_that_share_a_folder_keep_apart(saved):
    other = "from mdlzip.kernels import machine; machine._host_features = lambda: '+sse2'"
    assert run(prelude=other) == "112 compiled"
    assert run(NUMBA_CPU_NAME="generic") == "112 compiled"
    assert [run(prelude=other), run()] == ["112 loaded"] * 2


def test_another_compiler_compiles_anew(saved):
    other = "from mdlzip.kernels import machine; machine._numba_releases = lambda: ['0.1']"
    assert run(prelude=other) == "112 compiled"
    import numba

    assert numba.__version__ in machine.description()


def test_a_read_only_store_is_used(saved):
    saved.parent.chmod(0o555)
    # Unlike a mode, this stops root too.
    assert run(prelude="import os; os.access = lambda *args: False") == "112 loaded"


@pytest.mark.parametrize("depth", range(3))
def test_a_store_that_others_can_write_is_not_used(saved, depth):
    [saved, *saved.parents][depth].chmod(0o777)
    assert run() == "112 compiled"


@as_root
@pytest.mark.parametrize("depth", range(3))
def test_other_owners_and_groups_are_not_trusted(saved, depth):
    path = [saved, *saved.parents][depth]

    def is_safe():
        return trust.is_safe_folder(saved.resolve().parent) and trust.is_safe_file(saved.resolve())

    path.chmod(0o775)
    assert is_safe()  # The group is root's own.
    os.chown(path, 0, NOBODY)
    assert not is_safe()
    path.chmod(0o755)
    assert is_safe()
    os.chown(path, NOBODY, 0)
    assert not is_safe()


def test_nothing_is_made_in_a_folder_that_others_can_write(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o777)
    shelf = store.Shelf(shared / "shelf", "target")
    with pytest.raises(PermissionError, match="another user"):
        shelf.write("a", b"code")
    assert not shelf.folder.exists()
    shared.chmod(0o1777)
    shelf.write("a", b"code")
    assert shelf.read("a") == b"code"


def test_the_longest_unused_files_are_pruned(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_FILES", 3)
    for last_use in (3, 1, 4, 2):
        Path(f"{last_use}.kernel").touch()
        os.utime(f"{last_use}.kernel", (last_use, 0))
    store.Shelf(tmp_path, "target").write("new", b"code")
    assert sorted(path.name[0] for path in Path().glob("*.kernel")) == ["3", "4", "n"]
    assert Path("steps.py").exists()


def test_importing_from_a_zip(saved):
    shutil.make_archive("package", "zip", ROOT, "mdlzip")
    check = "import mdlzip; assert 'package.zip' in mdlzip.__file__"
    assert run(prelude=check, PYTHONPATH="package.zip") == "112 loaded"
    saved.unlink()
    assert run(prelude=check, PYTHONPATH="package.zip") == "112 compiled"


def test_the_usual_folders_and_none(monkeypatch):
    copy_package()
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    home, homeless = str(Path("home").resolve()), "/dev/null/home"
    assert [run(HOME=home), run(HOME=home)] == ["112 compiled", "112 loaded"]
    assert list(Path("home").rglob("*.kernel"))
    (blocker := Path("mdlzip/kernels/__pycache__")).touch()  # Unlike a mode, this stops root too.
    assert run(HOME=homeless) == "112 compiled"
    blocker.unlink()
    assert [run(HOME=homeless), run(HOME="/dev/null/other")] == ["112 compiled", "112 loaded"]


def test_a_wheel_serves_only_processors_that_can_run_it():
    copy_package()
    build = (
        "import program; from mdlzip.kernels import dispatch, store; store.WHEEL_FOLDER.mkdir();"
        "((name, kernel),) = dispatch.loaded.items();"
        "store.new_wheel_shelf(store.WHEEL_FOLDER).write(name, kernel.code)"
    )
    patch = "from mdlzip.kernels import machine as m; real = m._host_features(); m._host_features ="
    richer, poorer = f"{patch} lambda: real + ',+more'", f"{patch} lambda: '+sse2'"
    assert run(prelude=build, NUMBA_CACHE_DIR="builder") == "112 compiled"
    assert [run(), run(prelude=richer)] == ["112 loaded"] * 2
    assert [run(prelude=poorer), run(NUMBA_BOUNDSCHECK="1")] == ["112 compiled"] * 2
    shutil.rmtree("mdlzip/kernels/compiled")
    assert run(prelude=build, NUMBA_CPU_NAME="generic") == "112 compiled"
    assert run(prelude=poorer, NUMBA_CACHE_DIR="empty") == "112 loaded"


def test_without_the_jit_nothing_is_compiled():
    assert run(NUMBA_DISABLE_JIT="1") == "112 loaded" and not Path("cache").exists()


@pytest.mark.parametrize(
    "read", ["array[8]", "vectors.total(vectors.load(array, 5, 4))", "vectors.unaligned(array, 1)"]
)
def test_checking_bounds_needs_no_empty_store(read):
    Path("program.py").write_text(
        "import numpy; from mdlzip.kernels import kernel, vectors\n"
        f"try: print(kernel(lambda array: {read})(numpy.zeros(9, 'u1')[:8]))\n"
        "except IndexError: print('caught')"
    )
    assert [run(), run(NUMBA_BOUNDSCHECK="1")] == ["0", "caught"]


def test_the_command_says_once_that_it_compiles():
    def stderr(*args, seconds=0):
        Path("program.py").write_text(
            f"from mdlzip.kernels import notice; notice.NOTICEABLE_SECONDS = {seconds}\n"
            "from mdlzip.cli import main; main()"
        )
        command = [sys.executable, "program.py", "--code", "stored", "--symbols", "bytes", *args]
        return subprocess.run(command, input=b"ab", capture_output=True, check=True).stderr

    assert stderr().count(b"compiling") == 1
    assert stderr() == b""
    shutil.rmtree("cache")
    assert stderr("-q") == b""
    shutil.rmtree("cache")
    assert stderr(seconds=600) == b""


def test_a_fork_while_another_thread_compiles():
    prelude = """
import os, sys, threading, time
from mdlzip.kernels import kernel
threading.Thread(target=kernel(lambda x: x), args=[1]).start()
while "numba" not in sys.modules:
    time.sleep(0.001)
if os.fork():
    os._exit(os.wait()[1])
import signal; signal.alarm(120)
"""
    assert run(prelude=prelude) == "112 compiled"
