import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.monitor.photos.names import mentions, tag_of


def tags(name):
    return {each.tag for each in mentions(name)}


@pytest.mark.parametrize(
    "name",
    [
        "IMG_2026.HEIC",
        "IMG_E2026.jpg",
        "DSC02026.JPG",
        "PXL_20260104_101112345.jpg",
        "20260104_101112.jpg",
        "2026-01-04 10.11.12.jpg",
        "IMG-20260104-WA0012.jpg",
        "WhatsApp Image 2026-01-04 at 10.11.12.jpeg",
        "04-01-2026.jpg",
        "photo 12 (2).jpg",
        "12345678-abcd-4abc-8abc-1234567890ab.jpg",
        "Mill Lane 12.jpg",
    ],
)
def test_a_phones_own_numbering_is_no_id(name):
    assert not any(tag.replace(" ", "").isdecimal() for tag in tags(name))


@given(
    id=st.from_regex(r"[G-N]{1,2}[-/ ]?[0-9]{1,6}", fullmatch=True),
    form=st.sampled_from(
        ["{}.jpg", "a/IMG_0012 {}.HEIC", "20260104_101112_{}_after.jpg", "{} (2).png"]
    ),
)
def test_an_id_is_found_whole_and_never_in_part(id, form):
    found = tags(form.format(id.replace("/", "_").lower()))
    assert tag_of(id) in found
    assert tag_of(id[:-1]) not in found or not id[-2].isdecimal()
