import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyout.bundled.equisetum.boxes import Boxes, agree, average_precision, best_threshold, match
from keyout.bundled.equisetum.crops import RotatedCrops, Sheet, VariedCrops, on_disk
from keyout.bundled.equisetum.drawing import draw_sheet
from keyout.bundled.equisetum.ssd import Ssd
from keyout.bundled.equisetum.tiles import even_tiles, inked_tiles

A, B = [0, 0, 10, 10], [50, 50, 60, 60]


def test_an_annotated_box_is_matched_once_by_the_best_score_of_its_type():
    found = Boxes.of([A, [1, 0, 11, 10], A, B], "HHLH", [0.5, 0.8, 0.9, 0.7])
    assert match(found, Boxes.of([A], "H")).tolist() == [-1, 0, -1, -1]
    assert match(found, Boxes.of([A], "H"), by_type=False).tolist() == [-1, -1, 0, -1]
    assert match(found, Boxes.of()).tolist() == [-1] * 4


def test_average_precision_by_hand():
    assert average_precision(np.array([0.9, 0.8, 0.7]), np.array([1, 0, 1]), 4) == pytest.approx((1 + 2 / 3) / 4)
    assert average_precision(np.array([]), np.array([]), 4) == 0
    assert [average_precision(np.ones(2), np.array(hits), 1) for hits in ([1, 0], [0, 1])] == [0.5, 0.5]


def test_a_part_with_two_guesses_counts_once():
    parts = Boxes.of([A, A, B], "HLH", [0.6, 0.7, 0.2]).parts(0.5)
    assert parts.types.tolist() == ["L"]


def test_views_are_averaged_and_a_lone_find_loses_score():
    agreed = agree([Boxes.of([A, B], "HH", [0.6, 0.6]), Boxes.of([[3, 0, 13, 10]], "H", [0.3]), Boxes.of()], 0.45)
    assert agreed.scores == pytest.approx([0.3, 0.2])
    assert agreed.corners == pytest.approx(np.array([[1, 0, 11, 10], B]))


def test_the_threshold_separates_true_finds_from_false_ones():
    found = Boxes.of([A, B, [20, 20, 30, 30]], "HHH", [0.8, 0.6, 0.1])
    assert 0.1 < best_threshold([found], [Boxes.of([A, B], "HH")]) <= 0.6
    assert best_threshold([Boxes.of()], [Boxes.of([A], "H")]) is None


def test_the_papers_statistic_is_the_mean_of_ten_scores_padded_with_zeros():
    found = Boxes.of([A] * 14, "H" * 12 + "LL", [0.1, 0.1] + [0.9] * 10 + [0.5, 0.5])
    statistics = Ssd(state={"types": ["F", "H", "L"]}).statistics(found)
    assert statistics == pytest.approx({"a_F": 0, "a_H": 0.9, "a_L": 0.1})


@given(st.integers(1, 300), st.integers(1, 300))
def test_the_papers_tiles_cover_every_pixel(width, height):
    covered = np.zeros((height, width), dtype=bool)
    for tile in even_tiles(np.zeros((height, width, 3), np.uint8), 50, 10):
        assert tile.pixels.shape == (50, 50, 3)
        covered[tile.corner[1] :, tile.corner[0] :][:50, :50] = True
    assert covered.all()


@given(st.integers(40, 700), st.integers(40, 700), st.floats(0, 1), st.floats(0, 1))
def test_a_mark_anywhere_is_whole_in_a_tile_that_claims_it(width, height, across, down):
    x, y = round(across * (width - 30)), round(down * (height - 30))
    pixels = np.full((height, width, 3), 220, np.uint8)
    pixels[y : y + 30, x : x + 30] = 0
    mark = Boxes.of([[x, y, x + 30, y + 30]], "H")
    tiles = list(inked_tiles(pixels, 256, 64))
    claiming = [tile for tile in tiles if tile.claim(mark.moved(np.eye(2), -np.array(tile.corner))).count]
    assert claiming
    assert all((tile.pixels == 0).sum() == 30 * 30 * 3 for tile in claiming)
    assert all(max(tile.pixels.shape) <= 7 * 32 for tile in tiles)  # the paper around it is skipped


def test_blank_paper_gives_no_tile():
    assert not list(inked_tiles(np.random.default_rng(0).integers(215, 225, (600, 400, 3), np.uint8), 256, 64))


@pytest.mark.parametrize("crops", [RotatedCrops, VariedCrops])
def test_boxes_follow_their_parts_through_every_crop(crops):
    pixels = np.full((300, 400, 3), 220, np.uint8)
    pixels[100:120, 250:290] = 0
    crop = crops(on_disk([Sheet(pixels, Boxes.of([[250, 100, 290, 120]], "H"))]), 160)
    checked = 0
    for seed in range(40):
        cut = crop(np.random.default_rng(seed))
        if cut.boxes.count and cut.boxes.corners.min() > 0 and cut.boxes.corners.max() < 160:
            rows, columns = np.nonzero(cut.pixels[..., 0] < 100)
            dark = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert cut.boxes.corners[0] == pytest.approx(dark, abs=1.6)
            checked += 1
    assert checked > 15


def test_drawn_nodes_have_the_real_sizes_and_a_hybrid_is_banded_below():
    sheets = [draw_sheet(0.5, "hybrid", 500, seed)[1] for seed in range(60)]
    nodes = Boxes.join(sheets)
    assert np.percentile(nodes.sizes[:, 0] * 10, [5, 50, 95]) == pytest.approx([52, 102, 188], rel=0.25)
    heights = {kind: nodes.centres[nodes.types == kind, 1].mean() for kind in ("banded", "plain")}
    assert heights["banded"] > heights["plain"] + 150
