import pytest

from tracker.errors import InputError
from tracker.evaluation import table
from tracker.evaluation.mot_text import read_mot, read_tracks

CLEAN = "1,7,10.5,20,30,40\n2,7,-3,21,30,40\n"
ROWS = [[1, 7, 10.5, 20, 30, 40, 1, -1, -1], [2, 7, -3, 21, 30, 40, 1, -1, -1]]
SEMICOLONS = "1;7;10,5;20;30;40\r\n2;7;-3;21;30;40\r\n"


def saved(tmp_path, content):
    path = tmp_path / "gate.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


SAVED_AS = {
    "clean": CLEAN,
    "notepad": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "excel unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "german excel": ("sep=;\r\nBild;Nr;links;oben;Breite;Höhe\r\n" + SEMICOLONS).encode("cp1252"),
    "empty cells": SEMICOLONS.replace("\r", ";;;\r") + ";;;;;;;;\r\n",
    "lines in one cell": '"1,7,10.5,20,30,40"\n"2,7,-3,21,30,40"',
    "from column b": ",1,7,10.5,20,30,40\n,2,7,-3,21,30,40\n",
    "joined by copy": CLEAN + "\x1a",
    "aligned": "  1  7  10.5 20 30 40\r  2  7  -3.0 21 30 40\r",
    "savetxt": "# frame id x y w h\n1e0 7e0 1.05e+01 20 30 40\n# later\n2 7 -3 21 30 40\n",
    "comment": "# Columns: frame id x y w h\n" + CLEAN,
    "title": "Gate labels 2024\n\nframe,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + CLEAN,
    "pandas index": ",frame,id,x,y,w,h\n0,1,7,10.5,20,30,40\n1,2,7,-3,21,30,40\n",
    "reordered": "Track ID,Frame,note,Top (px),Left (px),Height,Width\n"
    "7,1,ok,20,10.5,40,30\n7,2,,21,-3,40,30\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, way):
    assert read_mot(saved(tmp_path, SAVED_AS[way])).tolist() == ROWS


@pytest.mark.parametrize("header", ["", "frame,id,x,y,w,h,a,b,c\n"])
def test_optional_columns_are_kept_and_later_ones_ignored(tmp_path, header):
    rows = read_mot(saved(tmp_path, header + "1,2,3,4,5,6,0,7,0.25,walking\n"))
    assert rows.tolist() == [[1, 2, 3, 4, 5, 6, 0, 7, 0.25]]


@pytest.mark.parametrize("content", ["", "\ufeff\r\n", "frame,id,x,y,w,h\n", "# nobody came\n"])
def test_a_camera_may_have_seen_nobody(tmp_path, content):
    assert read_mot(saved(tmp_path, content)).shape == (0, 9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "3,7,1,2,3\n", "line 3: no value for h"),
        (CLEAN + "3,7,1,2,#DIV/0!,4\n", "line 3: the w should be a number, not '#DIV/0!'"),
        ("l,7,1,2,3,4\n" + CLEAN, "line 1: the frame should be a number"),
        ("\n1,7,nan,2,3,4\n", "line 2: a value is not a finite number"),
        ("1.5,7,1,2,3,4\n", "line 1: the frame should be a whole number"),
        (CLEAN + "0,7,1,2,3,4\n", "line 3: frames count from 1"),
        ("1,7,1,2,-3,4\n", "line 1: a negative width or height"),
        ("frame,id,x1,y1,x2,y2\n" + CLEAN, "the header names two corners"),
        ("id,frame,a,b,c,d\n" + CLEAN, "the header has no column x, y, w, h"),
        ('<?xml version="1.0"?>\n<annotations/>\n', "no rows of numbers"),
        (b"PK\x03\x04\x14\x00\x00\x00", "not text"),
        (CLEAN + "1,7,0,0,5,5\n", "line 3: ID 7 appears twice in frame 1"),
    ],
)
def test_bad_text_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"gate\.txt: .*{message}"):
        read_tracks(saved(tmp_path, content))


def test_detections_may_share_an_id(tmp_path):
    assert len(read_mot(saved(tmp_path, "1,-1,0,0,5,5,0.9\n1,-1,9,9,5,5,0.8\n"))) == 2


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_mot(saved(tmp_path, CLEAN))
