import pytest

from hybrid.core.errors import HybridError
from hybrid.images.find import find_images


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_folders_are_searched_in_order_for_images_only(tmp_path):
    touch(tmp_path, "b.JPG", "a.png", "a.xml", "._a.png", "day/c.tiff", ".git/d.png")
    assert [path.name for path in find_images([tmp_path])] == ["a.png", "b.JPG", "c.tiff"]


def test_a_run_inside_the_folder_is_not_classified_again(tmp_path):
    touch(tmp_path, "a.png", "out/run.sqlite", "out/a.png", "run.sqlite", "a-2.html", "a-2.png")
    assert find_images([tmp_path]) == [tmp_path / "a.png"]


def test_a_loop_of_links_ends(tmp_path):
    touch(tmp_path, "day/a.png")
    (tmp_path / "day" / "up").symlink_to(tmp_path)
    assert find_images([tmp_path]) == [tmp_path / "day" / "a.png"]


def test_named_files_are_passed_on_even_if_missing(tmp_path):
    assert find_images([tmp_path / "scan.dat"]) == [tmp_path / "scan.dat"]


def test_a_folder_without_images_is_an_error(tmp_path):
    with pytest.raises(HybridError, match="no images in this folder"):
        find_images([tmp_path])
