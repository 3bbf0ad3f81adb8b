import csv
import zipfile
from base64 import urlsafe_b64encode
from hashlib import sha256

import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory, write_violets, cli):
    home = tmp_path_factory.mktemp("home")
    places = {
        "locality": lambda row, taxon: f"Secret Hollow {row // 3}",
        "latitude": lambda row, taxon: f"{47.1237 + row // 3 / 7:.4f}",
        "longitude": lambda row, taxon: f"{11.7653 + row // 3 / 9:.4f}",
    }
    cli("new", "viola", "--from", write_violets(home / "violets.csv", **places), "--out", home / "viola")
    write_violets(home / "viola" / "src" / "keyout_viola" / "old copy.csv", **places)
    return home / "viola"


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_identifier_travels_and_the_localities_stay_at_home(folder, cli, tmp_path):
    before = sorted(folder.rglob("*"))
    packed = cli("pack", folder, "-o", tmp_path, "--json").json
    assert packed["left_at_home"] == ["data/specimens.csv", "old copy.csv"]
    files = members(packed["wheel"])
    with zipfile.ZipFile(packed["wheel"]) as wheel:
        inner = members(wheel.extract("keyout_viola/viola.keyout", tmp_path))
    everything = b"".join([*files.values(), *inner.values()]).lower()
    assert not any(secret in everything for secret in (b"secret", b"47.12", b"11.76", bytes(folder).lower()))
    assert sorted(folder.rglob("*")) == before
    for name, digest, size in csv.reader(files.pop("keyout_viola-0.1.0.dist-info/RECORD").decode().splitlines()[:-1]):
        data = files.pop(name)
        assert (digest, int(size)) == (f"sha256={urlsafe_b64encode(sha256(data).digest()).decode()[:-1]}", len(data))
    assert not files


def test_the_data_travel_when_asked(folder, cli, tmp_path):
    result = cli("pack", folder, "-o", tmp_path, "--with-data")
    assert "localities" in result.stderr
    assert b"Secret Hollow" in members(next(tmp_path.glob("*.whl")))["keyout_viola/data/specimens.csv"]


def test_a_packed_study_works_without_its_data(folder, cli, tmp_path):
    cli("train", folder, "-o", tmp_path / "own.keyout", "--seed", 7)
    with zipfile.ZipFile(
        cli("pack", folder, "-o", tmp_path, "--identifier", tmp_path / "own.keyout", "--json").json["wheel"]
    ) as wheel:
        wheel.extractall(tmp_path)
    package = tmp_path / "keyout_viola"
    assert (package / "viola.keyout").read_bytes() == (tmp_path / "own.keyout").read_bytes()
    assert cli("identify", package, "petal_mm=10", "spur_mm=4", "--json").json[0]["verdict"] == "Viola alba"
    assert "came without its data" in cli("run", package, status=2).stderr
    assert "Skipped: data" in cli("check", package).stdout


def test_a_bundled_study_packs_with_its_code(cli, tmp_path):
    packed = cli("pack", "mushroom_tree", "-o", tmp_path, "--json").json
    assert {"plugin.py", "mushroom_tree.keyout"} <= set(packed["files"])
    assert "data/mushroom.csv" in packed["left_at_home"]


def test_simulated_data_train_no_identifier_to_share(cli, tmp_path):
    assert "no real data" in cli("pack", "fruiting", "-o", tmp_path, status=2).stderr
