import pytest

from yolo_teach import InputError
from yolo_teach.data.clip import open_clip
from yolo_teach.data.youtube import SKYFALL, fetch_clip, video_id


@pytest.mark.parametrize(
    "address",
    [
        SKYFALL,
        " youtu.be/tHRLX8jRjq8?t=5 ",
        "https://m.youtube.com/watch?list=x&v=tHRLX8jRjq8",
        "http://YouTube.com/shorts/tHRLX8jRjq8",
    ],
)
def test_the_ways_to_write_an_address(address):
    assert video_id(address) == "tHRLX8jRjq8"


@pytest.mark.parametrize(
    "address",
    [
        "",
        "https://example.org/watch?v=tHRLX8jRjq8",
        "https://youtube.com.example.org/watch?v=tHRLX8jRjq8",
        "https://youtube.com@example.org/watch?v=tHRLX8jRjq8",
        "file://youtube.com/watch?v=tHRLX8jRjq8",
        "https://youtube.com/watch?v=../../../ab",
        "https://[youtube.com",
    ],
)
def test_no_other_address_is_fetched(youtube, tmp_path, address):
    with pytest.raises(InputError, match="not the address of a YouTube video"):
        fetch_clip(address, tmp_path)
    assert youtube.asked == []


def test_image_and_sound_are_joined_cut_and_fetched_once(youtube, tmp_path):
    progress = []
    path = fetch_clip("youtu.be/tHRLX8jRjq8?x=y", tmp_path / "clips", seconds=1, on_progress=progress.append)
    clip = open_clip(path)
    assert (clip.size, clip.has_sound, progress[-1]) == ((640, 480), True, 1)
    assert clip.seconds == pytest.approx(1, abs=0.3)
    assert fetch_clip(SKYFALL, tmp_path / "clips", seconds=1) == path
    assert (youtube.asked, youtube.fetched) == ([SKYFALL], ["720p", "sound"])


def test_a_refusal_or_a_long_video_is_explained_and_leaves_nothing(youtube, tmp_path):
    youtube.seconds = 10_000
    with pytest.raises(InputError, match="longer than the limit"):
        fetch_clip(SKYFALL, tmp_path)
    youtube.refuses = True
    with pytest.raises(InputError, match=r"BotDetection.*from a file instead"):
        fetch_clip(SKYFALL, tmp_path)
    assert (youtube.fetched, list(tmp_path.iterdir())) == ([], [])
