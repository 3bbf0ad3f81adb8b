import json

import numpy as np
import pytest
from PIL import Image

from keyout import Job, KeyoutError
from keyout.bundled.equisetum.annotations import read_annotations
from keyout.bundled.equisetum.boxes import Boxes

BOX = [20, 10, 60, 40]
RECT = {"name": "rect", "x": 20, "y": 10, "width": 40, "height": 30}


def voc(box=BOX, size=(200, 100), name="node A", file="old name.jpg"):
    corners = "".join(f"<{key}>{at}</{key}>" for key, at in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return (
        f"<annotation><filename>{file}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>{name}</name><bndbox>{corners}</bndbox></object></annotation>"
    )


def via(shape=RECT, attributes=None, keyed=False):
    region = {"shape_attributes": shape, "region_attributes": attributes or {"Organ": "node A"}}
    return {"a1": {"filename": "É 1.JPG", "regions": {"0": region} if keyed else [region]}}


COCO = {
    "images": [{"id": 7, "file_name": "C:\\scans\\é 1.jpg", "width": 400, "height": 200}],
    "annotations": [{"image_id": "7", "category_id": 3, "bbox": [40, 20, 80, 60]}],
    "categories": [{"id": 3, "name": "node A"}],
}
CSV = "filename,file_size,file_attributes,region_count,region_id,region_shape_attributes,region_attributes\n"
CSV += 'É 1.JPG,1,"{}",1,0,"' + json.dumps(RECT).replace('"', '""') + '","{""Organ"":""node A ""}"\n'


def write(folder, files, images=("images/É 1.JPG",), exif=None):
    for name in images:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (200, 100)).save(folder / name, exif=exif or b"")
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = contents if isinstance(contents, str | bytes) else json.dumps(contents, ensure_ascii=False)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def load(folder, **settings):
    return Job.open("equisetum", folder, settings=settings).specimens


@pytest.mark.parametrize(
    "files",
    [
        {"annotations/export.json": via()},
        {"annotations/export.json": json.dumps(via(keyed=True), ensure_ascii=False).encode("utf-16")},
        {"project.json": {"_via_img_metadata": via()}, "notes.json": {"a": 1}, "readme.txt": "2 sheets"},
        {"annotations/v.json": via({"name": "polygon", "all_points_x": [20, 60, 30], "all_points_y": [15, 10, 40]})},
        {"annotations/v.json": via({"name": "ellipse", "cx": 40, "cy": 25, "rx": 15, "ry": 20, "theta": np.pi / 2})},
        {"annotations/v.json": via({"name": "rect", "x": 60, "y": 40, "width": -40, "height": -30})},
        {"annotations/v.json": via(attributes={"type": {"node A": True, "other": False}, "note": "torn"})},
        {"annotations/v.csv": CSV.encode("cp1252"), "annotations/v.json": via(), "annotations/._v.json": b"\0"},
        {"annotations/coco.json": COCO},
        {"Annotations/É 1.xml": voc()},
        {"annotations/0001.xml": voc(file="É 1")},
        {"labels/É 1.txt": "1 0.2 0.25 0.2 0.3\n", "data.yaml": "names:\n  0: x\n  1: node A\n"},
        {"annotations/É 1.txt": "0 0.1 0.1 0.3 0.1 0.2 0.4\r\n", "annotations/classes.txt": "node A\r\n"},
    ],
)
def test_every_format_gives_the_same_box(tmp_path, files):
    sheets = load(write(tmp_path, files))
    assert sheets["boxes"][0].corners.tolist() == [BOX]
    assert sheets["boxes"][0].types.tolist() == ["node A"]
    assert sheets.schema.target is None


def test_a_circle_gives_its_square_and_a_point_is_reported(tmp_path):
    export = via({"name": "circle", "cx": 40, "cy": 25, "r": 10})
    export["a1"]["regions"].append({"shape_attributes": {"name": "point", "cx": 5, "cy": 5}})
    sheets = load(write(tmp_path, {"v.json": export}))
    assert sheets["boxes"][0].corners.tolist() == [[30, 15, 50, 35]]
    assert any("points" in note for note in sheets.notes)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_without_the_exif_rotation_are_turned_with_the_image(tmp_path, orientation):
    from keyout import read_image

    exif, image = Image.Exif(), Image.new("RGB", (200, 100))
    exif[274] = orientation
    image.paste("white", BOX)
    image.save(tmp_path / "a.png", exif=exif)
    boxes = load(write(tmp_path, {"annotations/a.xml": voc()}, images=()))["boxes"][0]
    assert boxes.corners.tolist() == [list(Image.fromarray(read_image(tmp_path / "a.png").pixels).getbbox())]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no annotations"),
        ({"annotations/other.xml": voc()}, "other images, such as old name.jpg"),
        ({"annotations/v.json": '{"a": '}, r"v\.json is damaged"),
        ({"annotations/v.json": {"shapes": []}}, "not in a format"),
        ({"annotations/v.json": via({"name": "rect", "x": 1})}, "lacks 'y'"),
        ({"annotations/É 1.xml": voc(box=[20, 10, "nan", 40])}, "no number"),
        ({"annotations/É 1.xml": voc(size=(100, 100))}, "drawn on an image of 100 x 100"),
        ({"annotations/v.json": via(RECT | {"x": 900})}, "outside"),
        ({"annotations/v.json": via(), "annotations/w.json": via(RECT | {"x": 30})}, "different boxes"),
        ({"annotations/v.json": via(attributes={"a": "x", "b": "y"})}, "attribute=NAME"),
        ({"annotations/É 1.txt": "0 40 25 40 30"}, "line 1"),
    ],
)
def test_bad_annotations_name_their_cause(tmp_path, files, message):
    with pytest.raises(KeyoutError, match=message):
        load(write(tmp_path, files))


def test_images_with_one_name_are_told_apart_by_folder_or_refused(tmp_path, spots):
    write(tmp_path, {}, images=["a/1.jpg", "b/1.jpg"])
    spots.via(tmp_path / "annotations/v.json", {"b/1.jpg": [(BOX, {})]})
    assert [boxes.types.tolist() for boxes in load(tmp_path)["boxes"]] == [[], ["b"]]
    spots.via(tmp_path / "annotations/v.json", {"1.jpg": [(BOX, {})]})
    with pytest.raises(KeyoutError, match="could be"):
        load(tmp_path)


def three_taxa(folder, spots, labels):
    names = ["hyemale/1.jpg", "laevigatum/2.jpg", "ferrissii/3.jpg"]
    regions = {name: [(BOX, {"type": label}) for label in own] for name, own in zip(names, labels, strict=True)}
    spots.via(write(folder, {}, images=names) / "annotations/v.json", regions)
    return folder


@pytest.mark.parametrize(
    ("labels", "settings", "types", "hybrid"),
    [
        ([["SteNodeNor", "Strobilus"], ["SteNodeInj", "SteInter"], ["SteNodeNor"]], {}, "F H L", True),
        ([["Knoten"], ["knoten"], ["Knoten"]], {}, "F H L", True),
        ([["leaf"], ["Leaf", "leaf"], ["stem"]], {}, "stem leaf leaf leaf", False),
        ([["leaf"], ["leaf"], ["stem"]], {"types_from": "taxon"}, "F H L", True),
        ([["node"], ["L", ""], ["H", "L"]], {}, "H L H L L", False),  # corrected detections beside first annotations
    ],
)
def test_types_come_from_labels_or_from_the_taxon(tmp_path, spots, labels, settings, types, hybrid):
    sheets = load(three_taxa(tmp_path, spots, labels), **settings)
    assert " ".join(Boxes.join(sheets["boxes"]).types) == types
    assert sheets["hybrid"].tolist() == [hybrid, False, False]


def test_a_forgotten_label_is_not_made_into_a_type(tmp_path, spots):
    sheets = load(three_taxa(tmp_path, spots, [["leaf"], [""], ["stem"]]))
    assert set(Boxes.join(sheets["boxes"]).types) == {"leaf", "stem"}
    assert "no label and are left out, such as one on laevigatum/2.jpg" in sheets.notes[0]


def test_the_authors_files_give_taxa_and_the_split(tmp_path):
    files = {
        f"{part}_set.json": [{"imageFileName": f"{taxon}/{part}.jpeg", "species": taxon, "annotation": [[*BOX, 0]]}]
        for part, taxon in (("test", "hyemale"), ("training", "hyemale"), ("val", "laevigatum"))
    }
    sheets = load(write(tmp_path, files, images=["test.jpeg", "training.jpeg", "val.jpeg"]))
    assert sheets.labels.tolist() == ["hyemale", "hyemale", "laevigatum"]
    assert sheets["split"].tolist() == ["test", "train", "val"]


def test_folders_named_train_and_test_are_a_split_and_not_taxa(tmp_path):
    files = {f"labels/{part}/1.txt": f"{n} 0.5 0.5 0.1 0.1" for n, part in enumerate(("test", "train"))}
    sheets = load(write(tmp_path, files, images=["images/test/1.jpg", "images/train/1.jpg"]))
    assert sheets.schema.target is None
    assert sheets["split"].tolist() == ["test", "train"]
    assert Boxes.join(sheets["boxes"]).types.tolist() == ["0", "1"]


@pytest.mark.parametrize(
    ("folder", "boxes", "kind"),
    [
        ("equisetum_boxes", 2132, ""),
        ("annotation_formats/coco", 678, "mature_fruit"),
        ("annotation_formats/via2_a", 3 * 128, "Right"),
        ("annotation_formats/via2_b", 3 * 18, "Total"),
        ("annotation_formats/via2_c", 10, "cat"),
        ("annotation_formats/via2_d", 8, ""),
        ("annotation_formats/voc", 85, "WBC"),
        ("annotation_formats/yolo", 97, "Platelets"),
    ],
)
def test_real_exports_are_read_whole(reference_data, folder, boxes, kind):
    read = Boxes.join(one.boxes for one in read_annotations(reference_data / "sheets" / folder))
    assert read.count == boxes
    assert kind in read.types


@pytest.mark.parametrize(("name", "images", "boxes"), [("herbarium", 512, 15311), ("maize", 60, 21122)])
def test_the_reference_sheets_load(reference_data, name, images, boxes):
    sheets = load(reference_data / "sheets" / name)
    assert (len(sheets), Boxes.join(sheets["boxes"]).count) == (images, boxes)
