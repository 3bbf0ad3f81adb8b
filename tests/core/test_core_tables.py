import pandas as pd
import pytest
import xlsxwriter

import keyout
from keyout import Character, KeyoutError, Schema, read_table, write_table
from keyout.reading.cells import read_specimens

CLEAN = "id,species,length,colour\n007,alba,8.5,crème\n08-27,crassa,11.25,brown\n"
SCHEMA = Schema(
    characters={"length": Character(kind="measurement", unit="µm"), "colour": Character(kind="states")},
    target="species",
)
SAVED = {
    "clean": CLEAN.encode(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "title": f"My specimens, 2024\n\n{CLEAN}".encode(),
    "padded title": f"My specimens,,,\n,,,\n{CLEAN},,,\n".encode(),
    "separator line": f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
    "empty columns": CLEAN.replace(",", ",,").replace("\n", ",\n").encode(),
    "headers": CLEAN.replace("id,species,length,colour", " ID , Species,Length (µm) ,COLOUR").encode(),
    "another unit": CLEAN.replace("length", "length_mm").replace("8.5", "0.0085").replace("11.25", "0.01125").encode(),
    "repeated header": CLEAN.replace("08-27", "id,species,length,colour\n08-27").encode(),
    "row of units": CLEAN.replace("colour\n", "colour\n,-,[mm],\n")
    .replace("8.5", ".0085")
    .replace("11.25", ".01125")
    .encode(),
    "total": f"{CLEAN}Total,,19.75,\n".encode(),
    "darwin core": CLEAN.replace("id,species", "catalogNumber,scientificName").encode(),
}


def read(path):
    specimens, problems = read_specimens(read_table(path, ["species", "length", "colour"]), SCHEMA)
    assert not problems
    return [list(specimens[name]) for name in ("id", "species", "length", "colour")]


EXPECTED = [["007", "08-27"], ["alba", "crassa"], [8.5, 11.25], ["crème", "brown"]]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(SAVED[form])
    assert read(tmp_path / "t.csv") == EXPECTED


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["Notes"]}).to_excel(book, sheet_name="cover")
        table = pd.DataFrame(dict(zip(["id", "species", "length", "colour"], EXPECTED, strict=True)))
        table.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    assert read(tmp_path / "t.xlsx") == EXPECTED


def test_a_name_merged_over_several_rows_holds_for_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["species", "length"])
        sheet.merge_range("B3:B4", "alba")
        sheet.write_column("C3", [8, 1.125])
    table = read_table(tmp_path / "t.xlsx")
    assert table["species"].tolist() == ["alba", "alba"]
    assert keyout.parse_numbers(table["length"], "t.xlsx").tolist() == [8, 1.125]


def test_a_single_column_may_hold_separators(tmp_path):
    (tmp_path / "t.csv").write_text("length\n8,5\n9,5\n")
    assert read_table(tmp_path / "t.csv", ["length"])["length"].tolist() == ["8,5", "9,5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"species,length\nalba,8,5\n", "row 2: it has more cells"),
        (b'species,length\n"alba,8\nbrevis,9\ncrassa,10\n', "quote"),
        (b"species,length,length\nalba,8,9\n", "two columns called 'length'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
)
def test_an_unsound_table_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(KeyoutError, match=cause):
        read(tmp_path / "t.csv")


def test_na_is_a_country_among_countries_and_missing_elsewhere():
    schema = Schema(characters={name: Character(kind="states") for name in ("country", "colour")})
    specimens, _ = read_specimens(pd.DataFrame({"country": ["NA", "ZA"], "colour": ["NA", "red"]}), schema)
    assert list(specimens["country"]) == ["na", "za"]
    assert list(specimens["colour"]) == [None, "red"]


def test_altitudes_in_two_units_become_one_character():
    schema = Schema(characters={"altitude": Character(kind="altitude")})
    specimens, _ = read_specimens(pd.DataFrame({"Elev_m": ["100", ""], "ElevationFeet": ["", "1000"]}), schema)
    assert specimens["altitude"] == pytest.approx([100, 304.8])


@pytest.mark.parametrize(
    "columns",
    [
        {"Latitude (S)": "33.5", "Longitude (°W)": "70.6", "Altitude [ft a.s.l.]": "1000"},
        {"lat": "33.5", "N/S": "S", "lon": "70.6", "E/W": "W", "altitude": "1000", "altitude unit": "ft"},
        {"Latitude (degrees north)": "-33.5", "Longitude (E)": "-70.6", "elev m.": "304.8"},
    ],
)
def test_hemispheres_and_units_beside_the_number(columns):
    schema = Schema(characters={kind: Character(kind=kind) for kind in ("latitude", "longitude", "altitude")})
    specimens, _ = read_specimens(pd.DataFrame([columns], dtype=object), schema)
    assert specimens.read_as(0) == {"latitude": -33.5, "longitude": -70.6, "altitude": 304.8}


def test_a_group_is_one_however_it_is_spelt():
    table = pd.DataFrame({"place": ["Győr", "gyo\u030br ", "Pécs"]}, dtype=object)
    assert list(read_specimens(table, Schema(group="place"))[0].groups) == [0, 0, 1]


def test_a_code_for_missing_is_not_a_measurement():
    table = pd.DataFrame({"length": ["999", "-9", *map(str, range(3, 15))]}, dtype=object)
    specimens, problems = read_specimens(table, SCHEMA)
    assert [problem.row for problem in problems] == [0, 1]
    assert specimens.table["length"].max() == 14
    assert not read_specimens(pd.DataFrame({"length": [*map(str, range(85, 100))]}, dtype=object), SCHEMA)[1]


def test_unreadable_cells_are_reported_together_or_treated_as_missing(study, table, tmp_path):
    spoilt = table.astype({"length": object})
    spoilt.loc[[0, 5], "length"] = ["8-Oct", "long"]
    spoilt.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(KeyoutError, match=r"(?s)--ignore-unreadable.*row 2, column 'length'.*row 7, column 'length'"):
        keyout.run(study, tmp_path / "t.csv", "lda")
    assert "2 unreadable cells" in keyout.run(study, tmp_path / "t.csv", "lda", ignore_unreadable=True).notes[0]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_text_stays_text_in_a_spreadsheet(tmp_path, suffix):
    write_table(pd.DataFrame({"name": ["=1+1", "@x", "µ"], "value": [-1.5, None, 2]}), tmp_path / f"t{suffix}")
    written = read_table(tmp_path / f"t{suffix}")
    assert written["name"].tolist() == (["'=1+1", "'@x", "µ"] if suffix == ".csv" else ["=1+1", "@x", "µ"])
    assert written["value"].tolist()[:2] == ["-1.5", ""]
