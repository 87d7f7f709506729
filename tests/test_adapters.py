"""The numcodecs and Zarr codecs."""

import os
import pickle
from importlib.metadata import entry_points

import dask.array as da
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
