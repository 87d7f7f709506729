"""The numcodecs and Zarr codecs."""

import json
import os
import pickle
from importlib.metadata import entry_points

import dask.array as da
import numcodecs
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster

import mdlzip
from mdlzip.adapters.numcodecs import Mdlzip
from mdlzip.adapters.zarr import MdlzipCodec

VALUES = (np.arange(4000) % 7).astype("<i4").reshape(40, 100)


@pytest.mark.parametrize("values", [VALUES, np.asfortranarray(VALUES), VALUES.astype("M8[s]")])
def test_numcodecs_fills_an_array_of_the_same_layout(values):
    codec = Mdlzip("markov")
    blob, out = codec.encode(values), np.empty_like(values)
    assert mdlzip.describe(blob).code == "markov"
    assert bytes(codec.decode(blob)) == values.tobytes("A")
    codec.decode(blob, out)
    assert (out == values).all()
    with pytest.raises(mdlzip.MdlzipError, match="more than"):
        codec.decode(blob, bytearray(10))


def test_options_are_checked_and_survive_storage():
    codec = MdlzipCodec("markov", order=1)
    assert codec.to_dict() == {"name": "mdlzip", "configuration": {"code": "markov", "order": 1}}
    assert MdlzipCodec.from_dict(codec.to_dict()) == pickle.loads(pickle.dumps(codec)) == codec
    assert MdlzipCodec.from_dict({"name": "mdlzip"}) == MdlzipCodec()
    for kind in (Mdlzip, MdlzipCodec):
        with pytest.raises(mdlzip.MdlzipError, match="unknown code"):
            kind("zip")


def test_the_configuration_is_json_and_names_only_what_was_given():
    options = {"code": np.str_("markov"), "order": np.int64(0), "extreme": np.True_}
    expected = '{"code": "markov", "order": 0, "extreme": true}'
    assert json.dumps(MdlzipCodec(**options).to_dict()["configuration"]) == expected
    assert json.dumps(Mdlzip(**options).get_config()) == '{"id": "mdlzip", ' + expected[1:]
    assert Mdlzip.from_config({"code": None, "symbols": None, "order": None}) == Mdlzip()


@pytest.fixture
def registered():
    numcodecs.register_codec(Mdlzip)
    zarr.registry.register_codec("mdlzip", MdlzipCodec)


@pytest.mark.parametrize("later", ['"code": "later"', '"later": [1]'])
@pytest.mark.parametrize(
    ("version", "kind", "name"), [(2, Mdlzip, ".zarray"), (3, MdlzipCodec, "zarr.json")]
)
def test_an_array_opens_whatever_options_wrote_it(registered, tmp_path, version, kind, name, later):
    zarr.create_array(tmp_path, data=VALUES, compressors=kind("markov"), zarr_format=version)
    metadata = tmp_path / name
    metadata.write_text(metadata.read_text().replace('"code": "markov"', later))
    array = zarr.open_array(tmp_path, mode="r+")
    assert (array[:] == VALUES).all()
    array.resize((41, 100))
    assert "later" in metadata.read_text()
    with pytest.raises(mdlzip.MdlzipError, match=r"unknown .* 'later'"):
        array[0] = 1


@pytest.mark.filterwarnings("ignore:The data type")
@pytest.mark.parametrize("dtype", ["M8[s]", "m8[ns]", [("t", "M8[s]"), ("x", "i8")]])
@pytest.mark.parametrize(("version", "kind"), [(2, Mdlzip), (3, MdlzipCodec)])
def test_dates_and_durations(registered, tmp_path, version, kind, dtype):
    values = np.arange(1, 41).view(dtype)
    zarr.create_array(tmp_path, data=values, compressors=kind("markov"), zarr_format=version)
    assert zarr.open_array(tmp_path)[:].tobytes() == values.tobytes()


def test_records_that_hold_objects_are_refused():
    with pytest.raises(TypeError, match="objects"):
        Mdlzip().encode(np.zeros(2, "i4,O"))


@pytest.mark.skipif(
    not entry_points(group="zarr.codecs", name="mdlzip"), reason="mdlzip is not installed"
)
def test_a_dask_cluster_finds_both_codecs_by_name(tmp_path):
    codecs = {
        3: {"name": "mdlzip", "configuration": {"code": "markov"}},
        2: {"id": "mdlzip", "code": "markov"},
    }
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        assert len(set(client.run(os.getpid).values()) - {os.getpid()}) == 2
        for version, codec in codecs.items():
            path = tmp_path / f"format{version}"
            stored = zarr.create_array(
                path,
                shape=VALUES.shape,
                chunks=(10, 100),
                dtype=VALUES.dtype,
                compressors=codec,
                zarr_format=version,
            )
            da.store(da.from_array(VALUES, chunks=(10, 100)), stored, lock=False)
            assert (da.from_zarr(str(path)).compute() == VALUES).all()
            chunk = (path / ("c/3/0" if version == 3 else "3.0")).read_bytes()
            assert mdlzip.decompress(chunk) == VALUES[30:].tobytes()
