import json
import subprocess

import imageio_ffmpeg
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from yolo_teach import InputError, detect_clip, load
from yolo_teach.cli import main
from yolo_teach.data.clip import STREET, open_clip
from yolo_teach.inference import video

MOVING = ["-f", "lavfi", "-i", "testsrc=size=160x120:rate=10:duration=2"]
SOUND = ["-f", "lavfi", "-i", "sine=duration=2"]


def ffmpeg(*arguments):
    return subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-y", *map(str, arguments)], capture_output=True)


def make(path, *arguments):
    done = ffmpeg(*arguments, path)
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture(scope="module")
def shapes():
    return load("shapes")


@pytest.fixture(autouse=True)
def no_ffmpeg_on_path(monkeypatch):
    monkeypatch.setenv("PATH", "")


def check_written(path, size, seconds, sound=False):
    clip, about = open_clip(path), ffmpeg("-i", path).stderr.decode()
    assert (clip.size, clip.has_sound) == (size, sound)
    assert clip.seconds == pytest.approx(seconds, abs=0.15)
    assert "h264" in about
    assert "yuv420p" in about


@pytest.mark.parametrize(
    ("name", "arguments", "size", "seconds", "sound"),
    [
        ("-a: 'é' 100%d.mp4", [*MOVING, *SOUND], (160, 120), 2, True),
        ("silent.avi", MOVING, (160, 120), 2, False),
        ("odd.mkv", [*MOVING, "-vf", "scale=65:33,setsar=1", "-c:v", "ffv1"], (64, 32), 2, False),
        ("one.mp4", [*MOVING, "-frames:v", 1], (160, 120), 0.1, False),
        (
            "uneven.mp4",
            [*MOVING, "-vf", "select='lt(n,8)+eq(n,13)+gt(n,17)'", "-fps_mode", "vfr", "-bf", 0],
            (160, 120),
            2,
            False,
        ),
        ("browser.webm", [*MOVING, *SOUND, "-c:v", "libvpx", "-live", 1], (160, 120), 2, True),
        ("wide pixels.mpg", [*MOVING, "-r", 25, "-c:v", "mpeg2video", "-aspect", "16:9"], (212, 120), 2, False),
        ("large.mp4", [*MOVING, "-t", 0.2, "-vf", "scale=2560:1920", "-preset", "ultrafast"], (1280, 960), 0.2, False),
        ("titled.mkv", [*MOVING, "-metadata", "title=x\n  Duration: 09:00:00.00"], (160, 120), 2, False),
    ],
)
def test_clips_as_people_make_them(shapes, tmp_path, name, arguments, size, seconds, sound):
    path = make((tmp_path / name).with_stem("made"), *arguments).rename(tmp_path / name)
    run = detect_clip(shapes, path, tmp_path / "out 100%d.mp4")
    check_written(tmp_path / "out 100%d.mp4", size, seconds, sound)
    assert run.picture(-1).size in (size, (size[0] // 2, size[1] // 2))
    assert sorted(each.name for each in tmp_path.iterdir()) == sorted([name, "out 100%d.mp4"])


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_phones_clip_is_upright_and_so_are_its_boxes(shapes, tmp_path, angle):
    upright = Image.new("RGB", (200, 240), "navy")
    ImageDraw.Draw(upright).ellipse([20, 30, 90, 110], "yellow")
    upright.rotate(-angle, expand=True).save(tmp_path / "sensor.png")
    stored = make(tmp_path / "stored.mp4", "-loop", 1, "-i", tmp_path / "sensor.png", "-t", 0.2)
    run = detect_clip(
        shapes,
        make(tmp_path / "phone.mov", "-display_rotation", angle, "-i", stored, "-c", "copy"),
        tmp_path / "out.mp4",
    )
    assert run[0].detections().boxes[0].tolist() == pytest.approx([20, 30, 90, 110], abs=12)
    written = next(open_clip(tmp_path / "out.mp4").frames())
    assert written.size == (200, 240)
    assert written.getpixel((55, 70)) == pytest.approx((255, 255, 0), abs=12)


def test_any_frame_opens_with_no_second_run(shapes, tmp_path):
    path = make(tmp_path / "a.mp4", *MOVING, *SOUND)
    everything = list(open_clip(path).frames())
    run = detect_clip(shapes, path, tmp_path / "out.mp4", start=0.5, end=1.9, overlay="classes")
    check_written(tmp_path / "out.mp4", (160, 120), 1.4, sound=True)
    assert len(run) == 14
    for frame in (0, 3, 13):
        differences = [np.abs(np.asarray(run.picture(frame), int) - np.asarray(each)).mean() for each in everything]
        assert np.argmin(differences) == 5 + frame
        assert torch.equal(run[frame].tensor, shapes.look(everything[5 + frame]).tensor)
    fewer = detect_clip(shapes, path, fps=2)
    assert [fewer.time(k) for k in range(len(fewer))] == [0, 0.5, 1, 1.5]
    assert all(torch.equal(fewer[k].tensor, shapes.look(everything[5 * k]).tensor) for k in range(4))


@pytest.mark.parametrize("options", [["-f", "mp4"], ["-f", "mp4", "-movflags", "+faststart"], ["-f", "matroska"]])
def test_a_clip_that_is_cut_short_is_named_and_nothing_is_lost(shapes, tmp_path, options):
    whole = make(tmp_path / "a.mp4", *MOVING, "-g", 1, *options).read_bytes()
    (tmp_path / "a.mp4").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "out.mp4").write_text("earlier")
    with pytest.raises(InputError, match="cut short"):
        detect_clip(shapes, tmp_path / "a.mp4", tmp_path / "out.mp4")
    assert (tmp_path / "out.mp4").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_what_is_no_clip_is_refused_and_a_playlist_opens_no_other_file(shapes, tmp_path):
    make(tmp_path / "other.mp4", *MOVING)
    make(tmp_path / "sound.mp4", *SOUND)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    (tmp_path / "empty.mp4").touch()
    for name in ("list.mp4", "empty.mp4", "sound.mp4"):
        with pytest.raises(InputError, match="not a clip"):
            detect_clip(shapes, tmp_path / name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 9}, "ends at 4 s"),
        ({"start": 2, "end": 1}, "the end a time after it"),
        ({"start": float("nan")}, "must be 0 or more"),
        ({"fps": 0}, "from 0.1 to 60"),
        ({"out": STREET}, "the clip itself"),
        ({"out": "boxed.gif"}, "ends in .mp4"),
        ({"overlay": "all"}, "the overlay is one of"),
    ],
)
def test_bad_settings(shapes, options, message):
    with pytest.raises(InputError, match=message):
        detect_clip(shapes, STREET, **options)


def test_a_long_clip_is_refused_but_a_part_of_it_is_not(shapes, monkeypatch):
    monkeypatch.setattr(video, "MAX_SECONDS", 1)
    with pytest.raises(InputError, match="longer than the limit"):
        detect_clip(shapes, STREET, on_frame=lambda *_: pytest.fail("it should not begin"))
    assert len(detect_clip(shapes, STREET, start=3.5)) == 5


def test_cancelling_leaves_no_file(shapes, tmp_path):
    def cancel(done, expected):
        if (done, expected) == (3, 40):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        detect_clip(shapes, STREET, tmp_path / "out.mp4", on_frame=cancel)
    assert list(tmp_path.iterdir()) == []


def test_the_command_line_finds_people_in_the_street(tmp_path, capsys):
    assert main(["detect", "gone.mp4", str(STREET), "--end", "1", "--fps", "2", "--json", "--out", str(tmp_path)]) == 1
    out, errors = capsys.readouterr()
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row["frame"], row["time"]) for row in rows] == [(0, 0), (1, 0.5)]
    assert "person" in [each["label"] for row in rows for each in row["detections"]]
    assert "gone.mp4: no such file" in errors
    check_written(tmp_path / "street.boxed.mp4", (640, 480), 1)
