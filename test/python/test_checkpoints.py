"""What safetensors files can hold: every type, nests, and the parts that an index lists."""

import collections
import json
import struct
import tempfile
import unittest
from pathlib import Path

import ml_dtypes
import numpy as np

import plait as pl

TYPES = """bool int2 int4 int8 int16 int32 int64 uint2 uint4 uint8 uint16 uint32 uint64
    float4_e2m1fn float6_e2m3fn float6_e3m2fn float8_e3m4 float8_e4m3 float8_e4m3fn float8_e4m3fnuz
    float8_e4m3b11fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu bfloat16 float16 float32 float64
    complex64 complex128"""
Moments = collections.namedtuple("Moments", ["mean", "count_"])


def plain(nest):
    return pl.tree_map(lambda x: x.tolist() if hasattr(x, "tolist") else x, nest)


class Checkpoints(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.path = self.folder / "model.safetensors"
        self.index = self.folder / "model.safetensors.index.json"

    def header(self):
        content = self.path.read_bytes()
        return json.loads(content[8 : 8 + struct.unpack("<Q", content[:8])[0]])

    def write(self, entry, data):
        text = json.dumps({"a": entry | {"data_offsets": [0, len(data)]}}).encode()
        self.path.write_bytes(struct.pack("<Q", len(text)) + text + data)

    def test_every_type_keeps_its_bits(self):
        rng, arrays = np.random.default_rng(0), {}
        for name in TYPES.split():
            dtype = np.dtype(name)
            bits = 1 if name == "bool" else 8
            if dtype.itemsize == 1 and name != "bool":
                bits = (ml_dtypes.iinfo if "int" in name else ml_dtypes.finfo)(dtype).bits
            arrays[name] = rng.integers(0, 2**bits, (5, 3 * dtype.itemsize), "u1").view(dtype)
        pl.save_safetensors(self.path, arrays)
        rows = pl.Sharding(pl.Mesh((2,), ("a",)), ("a", None))
        pl.save_safetensors(self.path, pl.load_safetensors(self.path, lambda *_: rows))
        self.assertEqual(
            {
                n: (x.dtype, x.shape, x.numpy().tobytes())
                for n, x in pl.load_safetensors(self.path).items()
            },
            {n: (a.dtype, a.shape, a.tobytes()) for n, a in arrays.items()},
        )
        stored = {name: (entry["dtype"], entry["shape"]) for name, entry in self.header().items()}
        self.assertEqual(stored["complex128"], ("F64", [5, 3, 2]))
        self.assertEqual(stored["int4"], ("U8", [5, 3]))
        self.assertEqual(stored["float8_e5m2fnuz"], ("F8_E5M2FNUZ", [5, 3]))

    def test_packed_floats_of_other_writers(self):
        self.write({"dtype": "F4", "shape": [2, 2]}, bytes([0x21, 0xF0]))
        self.assertEqual(pl.load_safetensors(self.path)["a"].tolist(), [[0.5, 1], [0, -6]])

    def test_a_type_that_does_not_fit_its_data(self):
        for entry in [
            {"dtype": "F4", "shape": [5]},
            {"dtype": "U8", "shape": [2], "plait_dtype": "f64"},
            {"dtype": "U8", "shape": [2], "plait_dtype": "complex<f64>"},
            {"dtype": "U8", "shape": [2], "plait_dtype": 4},
        ]:
            self.write(entry, bytes(2))
            with self.subTest(entry), self.assertRaisesRegex(ValueError, "not match|cannot hold"):
                pl.load_safetensors(self.path)

    def test_nests(self):
        x = pl.arange(3)
        state = {"layers": [{"w": x}, (x + 1, [])], 7: np.ones(2), "step": 5, "note": None, "e": {}}
        for nest in (state, [x, (0.5, "text", True)], (), x, Moments(x, 2)):
            pl.save_safetensors(self.path, nest)
            self.assertEqual(repr(plain(pl.load_safetensors(self.path))), repr(plain(nest)))
        pl.save_safetensors(self.path, state, {"format": "pt"})
        self.assertEqual(set(self.header()), {"__metadata__", "layers.0.w", "layers.1.0", "7"})
        self.assertEqual(pl.load_safetensors(self.path).metadata, {"format": "pt"})
        self.assertEqual(pl.visit_safetensors(self.path, lambda *_: None), {"format": "pt"})
        pl.save_safetensors(self.path, {"a": x})
        self.assertEqual(self.header()["__metadata__"], {"format": "pt"})

    def test_quantized_weights_come_back_as_such(self):
        pl.save_safetensors(self.path, {"w": pl.quantize(np.full((1, 2), 127.0))})
        self.assertEqual(pl.load_safetensors(self.path)["w"].dequantize().tolist(), [[127, 127]])

    def test_a_model_nest_gives_the_containers(self):
        pl.save_safetensors(
            self.path, {"m.0.mean": pl.ones(2), "m.0.count_": 4, "rest": pl.ones(1)}
        )
        loaded = pl.load_safetensors(self.path, like={"m": [Moments(pl.zeros(2), 0)]})
        self.assertIsInstance(loaded["m"][0], Moments)
        self.assertEqual(plain(loaded), {"m": [([1, 1], 4)]})
        for like, message in [
            ({"x": pl.ones(1)}, "no tensor named"),
            ({"rest": pl.ones(2)}, "shape"),
        ]:
            self.assertRaisesRegex(ValueError, message, pl.load_safetensors, self.path, like=like)

    def test_a_description_of_other_tensors_is_ignored(self):
        pl.save_safetensors(self.path, [pl.ones(1)])
        self.path.write_bytes(self.path.read_bytes().replace(b'"0":{', b'"a":{'))
        self.assertEqual(plain(pl.load_safetensors(self.path)), {"a": [1]})

    def test_what_cannot_be_saved(self):
        x = pl.ones(1)
        for nest, error, message in [
            ({"a.b": x, "a": {"b": x}}, ValueError, 'two tensors would be named "a.b"'),
            ({"a": [object()]}, TypeError, '"a.0" is a'),
            ({(1, 2): x}, TypeError, "a key must be"),
        ]:
            self.assertRaisesRegex(error, message, pl.save_safetensors, self.path, nest)
        with self.assertRaisesRegex(ValueError, "index.json"):
            pl.save_safetensors(self.path, {}, max_file_bytes=8)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_index_of_several_files(self):
        nest = {"big": pl.ones(9), "pair": [pl.ones(2), pl.zeros(2)], "last": pl.ones(1)}
        pl.save_safetensors(self.index, nest, {"format": "pt"}, max_file_bytes=16)
        files = [f"model-0000{n}-of-00003.safetensors" for n in (1, 2, 2, 3)]
        places = dict(zip(["big", "pair.0", "pair.1", "last"], files, strict=True))
        self.assertEqual(
            json.loads(self.index.read_text()),
            {"metadata": {"total_size": 56}, "weight_map": places},
        )
        loaded = pl.load_safetensors(self.index)
        self.assertEqual((plain(loaded), loaded.metadata), (plain(nest), {"format": "pt"}))
        self.assertEqual(len(list(self.folder.iterdir())), 4)

    def test_a_save_that_fails_halfway_leaves_the_indexed_checkpoint(self):
        def save(value):
            nest = {name: pl.full((4,), value) for name in "abc"}
            pl.save_safetensors(self.index, nest, max_file_bytes=16)

        def values():
            return {x.numpy()[0] for x in pl.load_safetensors(self.index).values()}

        save(1.0)
        obstacle = self.folder / "model-00003-of-00003-b.safetensors"
        obstacle.mkdir()
        self.assertRaises((OSError, RuntimeError, ValueError), save, 2.0)
        self.assertEqual(values(), {1})
        obstacle.rmdir()
        for value in (3.0, 4.0):
            save(value)
            self.assertEqual((values(), len(list(self.folder.iterdir()))), ({value}, 4))

    def test_a_damaged_index(self):
        for name in ("a", "b"):
            pl.save_safetensors(self.folder / name, {"x": pl.ones(1)})
        for places, error, message in [
            (None, ValueError, "needs a weight_map"),
            ({"x": "../a"}, ValueError, "does not lie beside"),
            ({"x": "a", "y": "a"}, ValueError, 'no file of the index holds "y"'),
            ({"x": "a", "y": "b"}, ValueError, "two files"),
            ({"x": "absent"}, FileNotFoundError, "absent"),
        ]:
            self.index.write_text(json.dumps({"weight_map": places}))
            self.assertRaisesRegex(error, message, pl.load_safetensors, self.index)
