"""`oxbench invert` against NumPy, SciPy, pandas and h5py, and `--kernel invert`."""

import json
import os
import re
import resource

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse

import program

EPSILON = {"f64": 2.0**-52, "f32": 2.0**-23}


def oxbench(*arguments, **options):
    return program.oxbench(*arguments, status=None, **options)


def random_matrix(order):
    return np.random.default_rng(order).uniform(-1, 1, (order, order))


def write_hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)
    return path


def figure(result, name):
    return float(re.search(rf"^{name} +(\S+)$", result.stdout, re.MULTILINE)[1])


@pytest.fixture
def invert(tmp_path):
    """Inverts a file or an array, and gives the inverse and the finished process."""

    def run(source, *options):
        if isinstance(source, np.ndarray):
            source = write_hdf5(tmp_path / "in.h5", a=source)
        result = oxbench("invert", source, "-o", tmp_path / "out.h5", "--force", *options)
        if re.search("this build has no (LAPACK|cuSOLVER)", result.stderr):
            pytest.skip(result.stderr)
        assert result.returncode == 0, result.stderr
        with h5py.File(tmp_path / "out.h5") as file:
            return file["inverse"][()], result

    return run


@pytest.fixture
def refusal(tmp_path):
    """Gives the message of a command that must exit 2 and leave no file."""

    def run(source, *options, output="out.csv", **process):
        before = set(tmp_path.iterdir())
        result = oxbench("invert", source, "-o", tmp_path / output, *options, **process)
        assert result.returncode == 2, result.stderr
        assert set(tmp_path.iterdir()) == before
        return result.stderr

    return run


def assert_agrees(inverse, matrix, number_type="f64"):
    expected = np.linalg.inv(matrix)
    allowed = 4 * np.linalg.cond(matrix, 1) * EPSILON[number_type]
    assert np.linalg.norm(inverse - expected, 1) <= allowed * np.linalg.norm(expected, 1)


@pytest.mark.parametrize("variant", ["tuned", "vendor"])
@pytest.mark.parametrize(("number_type", "threads"), [("f64", 2), ("f32", 1)])
def test_agrees_with_numpy_where_pivoting_is_needed(invert, variant, number_type, threads):
    matrix = random_matrix(523)
    matrix[:200, :200] = 0
    options = ["--variant", variant, "--type", number_type, "--threads", threads]
    inverse, result = invert(matrix, *options)
    assert inverse.itemsize * 8 == int(number_type[1:])
    assert_agrees(inverse, matrix, number_type)
    assert figure(result, "condition") == pytest.approx(np.linalg.cond(matrix, 1), rel=0.02)
    residuals = [np.linalg.norm(p - np.eye(523), 2) for p in (inverse @ matrix, matrix @ inverse)]
    assert min(residuals) / 3 < figure(result, "residual") < 3 * min(residuals)
    assert "pivot growth" not in result.stderr
    for step in ("read", "upload", "invert", "download", "write"):
        assert re.search(rf"^{step} +[\d.]+ \w?s", result.stdout, re.MULTILINE)


def test_an_ill_conditioned_matrix_is_inverted_with_a_warning(invert):
    inverse, result = invert(scipy.linalg.hilbert(10))
    assert "ill-conditioned" in result.stderr
    assert "3.54e+13" in result.stderr
    np.testing.assert_allclose(inverse, scipy.linalg.invhilbert(10), rtol=1e-2)


def growing_matrix(order):
    """Wilkinson's: well-conditioned, but each elimination step nearly doubles its last column."""
    matrix = np.eye(order) - 0.9 * np.tri(order, k=-1)
    matrix[:, -1] = 1
    return matrix


@pytest.mark.parametrize(("order", "number_type"), [(64, "f64"), (200, "f64"), (40, "f32")])
def test_pivot_growth_is_refused_by_name_with_a_remedy(
    invert, refusal, tmp_path, order, number_type
):
    matrix = growing_matrix(order)
    message = refusal(write_hdf5(tmp_path / "in.h5", a=matrix), "--type", number_type)
    assert "pivot growth has ruined the inverse" in message
    inverse, result = invert(matrix[:, ::-1], "--type", number_type)
    assert_agrees(inverse, matrix[:, ::-1], number_type)
    assert result.stderr == ""


@pytest.mark.parametrize("order", [30, 50])
def test_less_pivot_growth_gets_a_warning_and_the_true_residual(invert, order):
    matrix = growing_matrix(order)
    inverse, result = invert(matrix)
    true = min(np.linalg.norm(p - np.eye(order), 2) for p in (inverse @ matrix, matrix @ inverse))
    assert figure(result, "residual") == pytest.approx(true, rel=0.02)
    assert "warning: pivot growth" in result.stderr


def test_units_do_not_pass_for_singularity(invert):
    matrix = random_matrix(6)
    rows, columns = 10.0 ** np.arange(-90, 90, 30), 10.0 ** np.arange(50, -70, -20)
    inverse, _ = invert(rows[:, None] * matrix * columns)
    assert_agrees(columns[:, None] * inverse * rows, matrix)


SYMMETRIC = random_matrix(5) + random_matrix(5).T
WRITERS = {
    "numpy.txt": lambda path, a: np.savetxt(path, a, header="5 by 5"),
    "pandas.csv": lambda path, a: pd.DataFrame(a).to_csv(path),
    "größe 2.CSV": lambda path, a: pd.DataFrame(a, columns=list("abcde")).to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "dense.mtx": scipy.io.mmwrite,
    "sparse.mtx": lambda path, a: scipy.io.mmwrite(path, scipy.sparse.coo_array(a), precision=17),
    "nested.data": lambda path, a: write_hdf5(path, **{"run/a": a.astype(">f8"), "t": a[0]}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_reads_what_other_programs_write(invert, tmp_path, name):
    for matrix in [random_matrix(5)] + [SYMMETRIC] * name.endswith(".mtx"):
        WRITERS[name](tmp_path / name, matrix)
        inverse, result = invert(tmp_path / name)
        assert_agrees(inverse, matrix)
        assert result.stderr == ""


def test_chooses_a_dataset_and_knows_matlabs_order(invert, refusal, tmp_path):
    matrix = random_matrix(4)
    with h5py.File(tmp_path / "two.mat", "w", userblock_size=512) as file:
        file.update(a=matrix.T, b=np.eye(2))
        file["a"].attrs["MATLAB_class"] = "double"
    assert '("a", "b"): choose one with --dataset' in refusal(tmp_path / "two.mat")
    inverse, result = invert(tmp_path / "two.mat", "--dataset", "a")
    assert_agrees(inverse, matrix)
    assert 'two.mat: 4 x 4 from the dataset "a", column by column' in result.stdout


@pytest.mark.parametrize(
    ("marked", "mark", "cause"),
    [
        ("A", "OCTAVE_NEW_FORMAT", "in Octave's own layout"),
        ("A", "MATLAB_sparse", "a sparse matrix"),
        ("A", "h5sparse_format", "a sparse matrix"),
        ("A/value", "rhdf5-NA.OK", "from R's rhdf5"),
    ],
)
def test_refuses_a_layout_that_it_does_not_follow(invert, refusal, tmp_path, marked, mark, cause):
    path = write_hdf5(tmp_path / "in.h5", **{"A/value": [[2, 0], [1, 4]], "dt": [[0.125]]})
    with h5py.File(path, "r+") as file:
        file[marked].attrs[mark] = 1
    assert f'"{marked}" is {cause}' in refusal(path)
    assert f'"/{marked}" is {cause}' in refusal(path, "--dataset", "/A/value")
    assert invert(path, "--dataset", "dt")[0] == 8


def with_attributes(path, stored, fillvalue=None, **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=stored, fillvalue=fillvalue).attrs.update(attributes)
    return path


PACKED = np.int16([[200, 100], [0, -400]])
BYTES = np.uint8([[200, 100], [0, 40]])


@pytest.mark.parametrize(
    ("stored", "attributes", "meant"),
    [
        (PACKED, {"scale_factor": 0.01}, PACKED / 100),
        (PACKED, {"scale_factor": [0.5], "add_offset": np.float32(3)}, PACKED / 2 + 3),
        (BYTES.view("i1"), {"_Unsigned": "true", "valid_range": np.int8([0, -2])}, BYTES),
        (BYTES.view("i1"), {"_Unsigned": np.bytes_("True"), "scale_factor": 2}, 2.0 * BYTES),
        (BYTES, {"_Unsigned": "false"}, BYTES.view("i1")),
        (PACKED, {"_FillValue": -1, "valid_range": [-400, 200], "units": "m"}, PACKED),
        (PACKED * 1.0, {"_FillValue": np.nan, "valid_min": np.nan, "Slope": 1}, PACKED),
        (PACKED, {"fillvalue": 100, "scale": "linear"}, PACKED),
    ],
)
def test_obeys_netcdfs_attributes(invert, tmp_path, stored, attributes, meant):
    inverse, result = invert(with_attributes(tmp_path / "in.nc", stored, **attributes))
    assert_agrees(inverse, meant)
    assert ("row by row, with its" in result.stdout) == (meant is not PACKED)


@pytest.mark.parametrize(
    ("stored", "attributes", "cause"),
    [
        (PACKED, {"_FillValue": 100, "scale_factor": 2}, "row 1, column 2: 100 is a missing value"),
        (PACKED, {"missing_value": [7, -400]}, 'according to the attribute "missing_value"'),
        (np.float32([[-999.9]]), {"missing_value": -999.9}, "is a missing value"),
        (np.int8([[-1]]), {"_Unsigned": "true", "_FillValue": np.int8(-1)}, "255 is a missing"),
        (np.int16([[-32767]]), {"fillvalue": -32767}, "netCDF's default fill value"),
        (PACKED, {"NoData": 0}, "row 2, column 1: 0 is a missing value"),
        (PACKED, {"valid_min": 0}, "-400 is a missing value"),
        (PACKED, {"valid_max": 199}, "200 is a missing value"),
        (PACKED, {"valid_range": [-399, 200]}, "-400 is a missing value"),
        (PACKED, {"scale_factor": "0.01"}, '"scale_factor" must be one number'),
        (PACKED, {"scale_factor": [1, 2]}, '"scale_factor" must be one number'),
        (PACKED, {"scale_factor": np.nan}, "nan is not a finite number"),
        (PACKED, {"_Unsigned": 1}, "must be the text true or false"),
        (PACKED, {"ScaleFactor": 0.01}, '"ScaleFactor" may rescale the values'),
        (PACKED, {"Intercept": 3}, '"Intercept" may rescale the values'),
        (PACKED, {"add_offset": 3, "calibrated_nt": 22}, '"add_offset" may rescale the values'),
    ],
)
def test_refuses_missing_values_and_other_packing(refusal, tmp_path, stored, attributes, cause):
    assert cause in refusal(with_attributes(tmp_path / "in.nc", stored, **attributes))


def test_refuses_julias_format(refusal, tmp_path):
    with h5py.File(tmp_path / "a.jld2", "w", userblock_size=512) as file:
        file["a"] = random_matrix(2)
    with open(tmp_path / "a.jld2", "r+b") as file:
        file.write(b"HDF5-based Julia Data Format, version 0.2.0")
    assert "Julia's own format" in refusal(tmp_path / "a.jld2")


def test_a_number_beside_other_data_is_not_taken_for_the_matrix(refusal, tmp_path):
    path = write_hdf5(tmp_path / "in.h5", data=[2, 4], indices=[0, 1], indptr=[0, 1, 2], dt=[[0.5]])
    assert '"dt", is a single number' in refusal(path)


def test_says_what_it_read_even_if_it_then_refuses(tmp_path):
    for last, status in (("0 4", 0), ("4 2", 2)):
        table = f'"V1" "V2"\n"1" 2 1\n"2" {last}\n'
        result = program.oxbench(
            "invert", "/dev/stdin", "-o", "x.txt", "--force", input=table, status=status
        )
        assert result.stdout.startswith(
            "/dev/stdin: 2 x 2 from lines 2 to 3 and columns 2 to 3; "
            "line 1 and column 1 taken for names\n"
        )
        assert (tmp_path / "x.txt").read_text() == "0.5 -0.125\n0 0.25\n"


def test_text_output_holds_every_digit(invert, tmp_path):
    expected, _ = invert(random_matrix(7))
    readers = {"x.mtx": scipy.io.mmread, "x.csv": lambda path: np.loadtxt(path, delimiter=",")}
    for name, read in readers.items():
        assert oxbench("invert", tmp_path / "in.h5", "-o", tmp_path / name).returncode == 0
        np.testing.assert_array_equal(read(tmp_path / name), expected)


def test_reads_a_pipe(tmp_path):
    result = oxbench("invert", "/dev/stdin", "-o", tmp_path / "x.tsv", input="0 2\n4 0\n")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "x.tsv").read_text() == "0\t0.25\n0.5\t0\n"


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1,2\n3\n", [], "in.csv: line 2: the matrix is ragged"),
        ("1/2,1/3,1/4\n1/3,4,1\n1/4,1,5\n", [], 'line 1, column 1: "1/2" is not a number'),
        ("1,2\n0,0\n", [], "singular: row 2 is all zeros"),
        ("1,2\n2,4\n", [], "singular in f64"),
        ("1,2,3\n4,5,6\n7,8,9\n", [], "singular"),
        ("1,1\n1,1.000000001\n", ["--type", "f32"], "try --type f64"),
        ("1e-320\n", [], "beyond the range of f64"),
        ("1e60\n", ["--type", "f32"], "beyond the range of f32"),
        ("1\n", ["--type", "i32"], "--type: 'i32' is not one of f64, f32"),
        ("%%MatrixMarket matrix array real general\n131073 131073\n", [], "the limit is 131072"),
    ],
)
def test_refuses_text(refusal, tmp_path, text, options, cause):
    (tmp_path / "in.csv").write_text(text)
    assert cause in refusal(tmp_path / "in.csv", *options)


@pytest.mark.parametrize(
    ("matrix", "options", "cause"),
    [
        (np.ones((2, 3)), [], "not square"),
        (np.array([[1, np.inf], [3, 4]]), [], "row 1, column 2: inf is not a finite number"),
        (np.ones((2, 2, 2)), ["--dataset", "a"], "not a matrix of real numbers"),
        (np.array([[b"1"]]), [], "not a matrix of real numbers"),
        (np.eye(2) * 1j, [], "not a matrix of real numbers"),
        (random_matrix(90)[:, 1:] @ random_matrix(90)[1:], [], "singular"),
        (random_matrix(90)[:, 1:] @ random_matrix(90)[1:], ["--type", "f32"], "singular"),
    ],
)
def test_refuses_hdf5(refusal, tmp_path, matrix, options, cause):
    assert cause in refusal(write_hdf5(tmp_path / "in.h5", a=matrix), *options)


def test_refuses_what_memory_cannot_hold_before_reading_it(refusal, tmp_path):
    order = 131072
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 32 * order**2:
        pytest.skip("this machine can hold the largest matrix")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("a", (order, order), "f8", chunks=True)
    assert "of host memory" in refusal(tmp_path / "in.h5")


def test_a_large_matrix_must_be_in_the_file(refusal, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("a", (4000, 4000), "f8", chunks=(8, 8))[0, 0] = 1
    assert "declares 4000 x 4000 numbers, but the file holds only 512 B" in refusal(
        tmp_path / "in.h5"
    )


def test_an_existing_output_is_replaced_only_by_force_and_success(refusal, tmp_path):
    source, output = write_hdf5(tmp_path / "in.h5", a=random_matrix(400)), tmp_path / "out.csv"
    output.write_text("old")
    assert "--force" in refusal(source)
    assert "No such file" in refusal(tmp_path / "absent.csv", "--force")
    assert "No such file" in refusal(source, output="absent/out.csv")
    assert "end its name with" in refusal(source, output="out.xlsx")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    result = oxbench("invert", source, "-o", output, "--force", preexec_fn=fill_disk)
    assert (result.returncode, "cannot write" in result.stderr) == (1, True), result.stderr
    assert output.read_text() == "old"
    assert set(tmp_path.iterdir()) == {source, output}


def benchmark_matrix(order, seed):
    def mix(x):
        x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ (x >> 27)) * 0x94D049BB133111EB % 2**64
        return x ^ (x >> 31)

    key = mix(mix(seed) + 1)
    bits = [mix((key + 0x9E3779B97F4A7C15 * i) % 2**64) >> 11 for i in range(order**2)]
    matrix = (np.array(bits) * 2.0**-52 - 1).reshape(order, order).T
    matrix[0, 0] = 0
    j = np.arange(order)
    matrix[(1 + 4194319 * j) % order, j] = 2 * np.sqrt(order)
    return matrix


def test_the_kernel_inverts_the_documented_matrix(tmp_path):
    options = "--kernel invert --variant tuned,vendor --type f64,f32 --size 1,3,101 --seed 5"
    quickly = "--min-time 0 --max-time 0.01 --format json"
    result = oxbench("run", *options.split(), *quickly.split(), "-o", tmp_path / "r.h5")
    assert result.returncode == 0, result.stderr
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    rows = [row for row in rows if "this build has no" not in row["message"]]
    assert len(rows) >= 6
    for row in rows:
        n = row["n"]
        matrix = benchmark_matrix(n, 5)
        terms = np.linalg.inv(matrix).T.ravel() * (1 + np.arange(n * n) % 1021)
        assert np.linalg.cond(matrix) < 4
        assert (row["status"], row["flops"]) == ("ok", 2 * n**3)
        assert abs(row["checksum"] - terms.sum()) <= 8 * EPSILON[row["type"]] * abs(terms).sum()
