import hashlib
import io
import shutil
import tarfile

import pytest

from yolo_teach import InputError, read_dataset
from yolo_teach.cli import main
from yolo_teach.data.download import SOURCES, Source, download
from yolo_teach.data.fetch import Remote, fetch
from yolo_teach.lessons import get_data

CONTENT = bytes(range(256)) * 4000
PAGE = b"<html>Please sign in</html>"


def remote(*urls, content=CONTENT, name="file"):
    return Remote(name, urls, len(content), hashlib.sha256(content).hexdigest())


def archive(members, mode="w"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if content is None:
                member.type, member.linkname = tarfile.SYMTYPE, "../../outside"
            member.size = len(content or b"")
            tar.addfile(member, io.BytesIO(content or b""))
    return file.getvalue()


def test_each_bad_mirror_is_passed_over_and_nothing_of_it_is_kept(server, tmp_path):
    bad = [server(PAGE), server(CONTENT, cut=True), server(CONTENT[::-1]), server(b"", status=404)]
    with pytest.raises(InputError, match=r"27 bytes instead of 1,024,000.*wrong SHA-256.*404.*save it as"):
        fetch(remote(*bad), tmp_path)
    assert list(tmp_path.iterdir()) == []
    assert fetch(remote(*bad, server(CONTENT)), tmp_path).read_bytes() == CONTENT
    assert fetch(remote(), tmp_path).read_bytes() == CONTENT  # no mirror is needed the second time


def test_a_wrong_file_that_is_there_already_is_not_replaced(server, tmp_path):
    (tmp_path / "file").write_bytes(PAGE)
    with pytest.raises(InputError, match="move it away"):
        fetch(remote(server(CONTENT)), tmp_path)
    assert (tmp_path / "file").read_bytes() == PAGE


def test_download_then_read_by_name(server, voc_folder, tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("YOLO_TEACH_DATA", str(home))
    with pytest.raises(InputError, match="data download voc2007 voc2012"):
        read_dataset("voc2007+voc2012")
    for name in ("voc2007", "voc2012"):
        folder = SOURCES[name].folder
        files = [
            (f"{folder}/{path.relative_to(voc_folder).as_posix()}", path.read_bytes())
            for path in voc_folder.rglob("*.*")
        ]
        halves = [archive(dict(files[start::2])) for start in (0, 1)]  # as trainval and test share VOC2007's folders
        remotes = tuple(remote(server(half), content=half, name=f"{name}-{i}.tar") for i, half in enumerate(halves))
        monkeypatch.setitem(SOURCES, name, Source(folder, folder, remotes, "terms"))
    (mine := home / "VOCdevkit/VOC2012/ImageSets/Main/val.txt").parent.mkdir(parents=True)
    mine.write_text("20\n")

    for _ in range(2):
        assert main(["data", "download", "voc2007", "voc2012"]) == 0
    assert [len(read_dataset(name, "val")) for name in ("voc2007", "voc2012", "voc2007+voc2012")] == [6, 1, 7]
    assert [path.name for path in home.iterdir()] == ["VOCdevkit"]
    assert len(server.requests) == 4


@pytest.mark.parametrize("broke_off", ["between the archives", "among the first one's files"])
def test_a_download_that_broke_off_is_not_read_and_a_lesson_completes_it(
    broke_off, server, voc_folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("YOLO_TEACH_DATA", str(tmp_path / "home"))
    files = [(f"top/{path.relative_to(voc_folder).as_posix()}", path.read_bytes()) for path in voc_folder.rglob("*.*")]
    halves = [archive(dict(files[start::2])) for start in (0, 1)]
    remotes = tuple(remote(server(half), content=half, name=f"{i}.tar") for i, half in enumerate(halves))
    monkeypatch.setitem(SOURCES, "voc2007", Source("VOC", "top", remotes, "terms"))
    moves, move = iter(range(len(files[::2]) if broke_off == "between the archives" else 3)), shutil.move
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(shutil, "move", lambda *paths: (next(moves), move(*paths)))
        download(SOURCES["voc2007"], tmp_path / "home")

    with pytest.raises(InputError, match=r"only in part; run: .*data download voc2007"):
        read_dataset("voc2007")
    assert len(get_data("voc2007", None)) == 26


@pytest.mark.parametrize(
    "content",
    [
        PAGE,
        archive({"top/a": CONTENT}, "w:gz")[:-6],
        archive({"top/a": b"x", "top/../../outside": b"x"}),
        archive({"top/a": b"x", "top\\..\\..\\outside": b"x"}),
        archive({"top/link": None}),
        archive({"another-commit/a": b"x"}),
        archive({}),
    ],
    ids=["page", "cut", "climbs", "climbs on Windows", "link", "another folder", "empty"],
)
def test_an_archive_with_no_hash_must_unpack_whole_and_safely(server, tmp_path, content):
    def source(*urls):
        return Source("data", "top", (Remote("x.tar.gz", urls),), "")

    with pytest.raises(InputError, match="could not get"):
        download(source(server(content)), tmp_path / "home")
    assert list(tmp_path.rglob("*")) == [tmp_path / "home"]
    folder = download(source(server(content), server(archive({"top/b": b"good"}, "w:gz"))), tmp_path / "home")
    assert {path.name: path.read_bytes() for path in folder.glob("[!.]*")} == {"b": b"good"}
