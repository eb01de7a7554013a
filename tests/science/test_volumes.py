import csv
import datetime
import gzip
import io

import nibabel
import numpy as np
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from inference.volumes import Kind, RefusedError, Volume, find_scans, read_volume
from tests.support.formats import (
    LOSSLESS,
    as_compressed_dicom,
    as_matlab,
    as_matlab_73,
    as_metaimage,
    as_nrrd,
    as_picture,
    as_series,
    as_tiff,
    as_ultrasonix,
    as_video,
)
from tests.support.scans import as_dicom, as_nifti, as_png, as_zip, coded

PIXELS = np.random.default_rng(0).integers(0, 256, (3, 16, 20), np.uint8)
SPACING = (0.5, 0.25, 0.125)


WRITERS = {
    "dicom": lambda p: as_dicom(p, PixelSpacing=list(SPACING[1:]), SpacingBetweenSlices=SPACING[0]),
    "dicom series": lambda p: as_zip(as_series(p, SPACING)),
    "mha": lambda p: as_metaimage(p, SPACING),
    "mha.zlib": lambda p: as_metaimage(p, SPACING, compressed=True),
    "mhd": lambda p: as_zip(
        {"a.mhd": as_metaimage(p, SPACING, data_file="a.raw"), "a.raw": p.tobytes()}
    ),
    "nifti": lambda p: as_nifti(Volume(p, SPACING)),
    "nifti.gz": lambda p: gzip.compress(as_nifti(Volume(p, SPACING))),
    "nrrd": lambda p: as_nrrd(p, spacings=SPACING[::-1]),
    "nrrd.raw": lambda p: as_nrrd(
        p, encoding="raw", **{"space dimension": 3, "space directions": np.diag(SPACING[::-1])}
    ),
}
UNSCALED_WRITERS = {
    "tiff": as_tiff,
    "matlab": as_matlab,
    "matlab 7.3": as_matlab_73,
    "b8": as_ultrasonix,
    "b8 with tags": lambda p: as_ultrasonix(p, tag=b"tag!"),
    "b32": lambda p: as_ultrasonix(p[..., None].repeat(4, axis=-1), kind=8),
    "numbered pictures": lambda p: as_zip(
        {f"hip/f{8 + n}.png": as_png(f) for n, f in enumerate(p)}
    ),
}
SAMPLES = [
    *(write(PIXELS) for write in (WRITERS | UNSCALED_WRITERS).values()),
    *(as_compressed_dicom(PIXELS.repeat(2, 1).repeat(2, 2), syntax) for syntax in LOSSLESS),
    as_png(PIXELS[0]),
]
MORE_TO_CORRUPT = [
    as_video(coded(3).pixels),
    *(as_picture(PIXELS[0], kind) for kind in ("JPEG", "BMP")),
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "no-extension"

    def read(content):
        path.write_bytes(content)
        return read_volume(path)

    return read


@given(
    st.sampled_from(list(WRITERS)),
    arrays(np.uint8, st.tuples(st.integers(2, 4), *[st.integers(8, 12)] * 2)),
)
def test_a_volume_comes_back_with_its_pixels_and_spacing(read, name, pixels):
    volume = read(WRITERS[name](pixels))
    assert np.array_equal(volume.pixels, pixels)
    assert (volume.spacing, volume.kind) == (SPACING, Kind.VOLUME)


@pytest.mark.parametrize("name", UNSCALED_WRITERS)
def test_a_format_without_spacing_gives_a_sweep_with_its_frames_in_order(read, name):
    pixels = np.concatenate([PIXELS, PIXELS[::-1] // 2])
    volume = read(UNSCALED_WRITERS[name](pixels))
    assert np.array_equal(volume.pixels, pixels)
    assert (volume.kind, volume.screen_capture) == (Kind.SWEEP, True)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_compressed_dicom_is_lossless(read, syntax):
    assert np.array_equal(
        read(as_compressed_dicom(coded(3).pixels, syntax)).pixels, coded(3).pixels
    )


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize("bits", [12, 16])
def test_compressed_dicom_keeps_negative_values_dark(read, syntax, bits):
    pixels, depth = (PIXELS.astype(np.int16) - 128) * 9, {"BitsStored": bits, "HighBit": bits - 1}
    assert np.array_equal(
        read(as_compressed_dicom(pixels, syntax, **depth)).pixels, read(as_dicom(pixels)).pixels
    )


@pytest.mark.parametrize("size", [(8, 8), (20, 16), (32, 40)])
def test_a_jpeg_ls_frame_of_another_size_than_its_header_gives_is_refused(read, size):
    syntax = pydicom.uid.JPEGLSLossless
    with pytest.raises(RefusedError, match="damaged"):
        read(as_compressed_dicom(PIXELS, syntax, Rows=size[0], Columns=size[1]))


@given(st.floats(0.02, 1))
def test_a_video_cut_short_is_refused_or_keeps_its_first_frames(read, share):
    content = as_video(coded(12).pixels)
    try:
        pixels = read(content[: int(share * len(content))]).pixels
    except RefusedError:
        assert share < 1
    else:
        assert np.abs(pixels[:-1].astype(int) - coded(len(pixels) - 1).pixels).max(initial=0) < 60


def test_one_series_of_both_hips_is_two_scans_and_other_files_are_passed_over(tmp_path):
    for side in "LR":
        for name, content in as_series(PIXELS, SPACING, Laterality=side).items():
            (tmp_path / f"{side}{name}").write_bytes(content)
    (tmp_path / "notes.txt").write_text("Seen on Monday")
    (tmp_path / "._L0").write_bytes(as_png(PIXELS[0]))
    with find_scans(tmp_path) as found:
        assert [one.read().facts.side for one in found] == ["left", "right"]
    with pytest.raises(RefusedError, match="holds 2 scans"):
        read_volume(tmp_path)


def test_a_header_cannot_name_a_file_outside_its_folder(tmp_path):
    (tmp_path / "upload").mkdir()
    (tmp_path / "other.raw").write_bytes(PIXELS.tobytes())
    for name in ("../other.raw", tmp_path / "other.raw"):
        nhdr = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 20 16 3\nencoding: raw\n"
        nhdr += f"data file: {name}\n"
        for content in (as_metaimage(PIXELS, SPACING, data_file=name), nhdr.encode()):
            (tmp_path / "upload/header").write_bytes(content)
            with pytest.raises(RefusedError, match="outside its folder"):
                read_volume(tmp_path / "upload/header")
    (tmp_path / "header.nhdr").write_text(nhdr)
    assert np.array_equal(read_volume(tmp_path / "header.nhdr").pixels, PIXELS)


def test_a_zip_is_refused_by_its_stated_size_before_it_is_unpacked(read, monkeypatch):
    monkeypatch.setattr("inference.volumes.limits.MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(RefusedError, match="The zip unpacks to"):
        read(as_zip({"zeros": bytes(2000)}))


def test_unconverted_3d_exports_are_refused_by_name(read, tmp_path):
    (tmp_path / "hip.3DD").write_bytes(as_ultrasonix(PIXELS))
    with pytest.raises(RefusedError, match=r"Ultrasonix \.3dd export.*Export a scan-converted"):
        read_volume(tmp_path / "hip.3DD")
    wrapped = pydicom.dcmread(io.BytesIO(as_dicom(PIXELS)))
    wrapped.add_new(0x7FE10011, "LO", "KRETZ_US")
    wrapped.add_new(0x7FE11101, "OB", b"KRETZFILE 1.0 ")
    wrapped.save_as(tmp_path / "ge")
    with pytest.raises(RefusedError, match="GE Kretz"):
        read_volume(tmp_path / "ge")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"SeriesDescription": "LT hip, stress retest"}, ("left", True, True, None)),
        (
            {"SeriesDescription": "Right without stress", "PatientAge": "006W"},
            ("right", False, False, 42),
        ),
        ({"ProtocolName": "LT_HIP_NO_STRESS"}, ("left", False, False, None)),
        ({"ImageComments": "left and right", "PatientAge": "002M"}, ("", False, False, None)),
        (
            {"Laterality": "R", "PatientBirthDate": "20260101", "StudyDate": "20260203"},
            ("right", False, False, 33),
        ),
    ],
)
def test_a_dicom_header_tells_side_manoeuvre_and_age(read, fields, expected):
    facts = read(as_dicom(PIXELS, **fields)).facts
    assert (facts.side, facts.stressed, facts.retest, facts.age_days) == expected


@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), st.floats(0, 0.9))
def test_a_truncated_file_is_refused(read, content, share):
    with pytest.raises(RefusedError, match=r"cut short|empty|no format"):
        read(content[: int(share * len(content))])


@settings(max_examples=600)
@given(
    st.sampled_from(SAMPLES + MORE_TO_CORRUPT),
    st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 255)), max_size=6),
)
def test_a_corrupted_file_is_refused_or_gives_a_valid_scan(read, content, changes):
    damaged = bytearray(content)
    for position, value in changes:
        damaged[position % len(damaged)] = value
    try:
        volume = read(damaged)
    except RefusedError as error:
        message = str(error)
    else:
        message = None
        assert (volume.pixels.dtype, volume.pixels.ndim) == (np.uint8, 3)
        assert all(size is None or 0 < size < np.inf for size in volume.spacing)
    assert message is None or message.endswith(".")


def test_millimetres_are_never_guessed(read):
    unknown = (None, None, None)
    assert read(as_dicom(PIXELS, PixelSpacing=[1, 1], SpacingBetweenSlices=1)).spacing == unknown
    assert read(as_nifti(Volume(PIXELS))).spacing == unknown
    assert read(as_nrrd(PIXELS)).spacing == unknown
    thick = read(as_dicom(PIXELS, PixelSpacing=[0.2, 0.2], SliceThickness=0.5))
    assert (thick.spacing, thick.kind) == ((None, 0.2, 0.2), Kind.SWEEP)


def test_unevenly_spaced_slices_are_a_sweep(read):
    def at(*depths):
        frames = []
        for depth in depths:
            position, frame = pydicom.Dataset(), pydicom.Dataset()
            position.ImagePositionVolume = [0, 0, depth]
            frame.PlanePositionVolumeSequence = [position]
            frames.append(frame)
        return read(
            as_dicom(PIXELS, PixelSpacing=[0.2, 0.2], PerFrameFunctionalGroupsSequence=frames)
        )

    assert at(0, 0.3, 0.6).spacing == (0.3, 0.2, 0.2)
    assert at(0, 0.3, 0.9).kind is Kind.SWEEP


def test_an_enhanced_volume_has_its_shared_spacing_and_a_fan_is_never_a_volume(read):
    def item(**fields):
        dataset = pydicom.Dataset()
        dataset.update(fields)
        return [dataset]

    def enhanced(degrees_a_frame):
        frames = []
        for index, angle in enumerate(np.radians(degrees_a_frame) * np.arange(3)):
            turn = [1, 0, 0, 0, np.cos(angle), np.sin(angle)]
            frames += item(
                PlanePositionVolumeSequence=item(ImagePositionVolume=[0, 0, 0.5 * index]),
                PlaneOrientationVolumeSequence=item(ImageOrientationVolume=turn),
            )
        shared = item(PixelMeasuresSequence=item(PixelSpacing=list(SPACING[1:])))
        return read(
            as_dicom(
                PIXELS,
                SOPClassUID=pydicom.uid.EnhancedUSVolumeStorage,
                SharedFunctionalGroupsSequence=shared,
                PerFrameFunctionalGroupsSequence=frames,
            )
        )

    assert enhanced(0).spacing == SPACING
    assert enhanced(2).kind is Kind.SWEEP
    with pytest.raises(RefusedError, match="not parallel"):
        enhanced(2).with_spacing(SPACING)


def test_a_bmp_is_a_still(read):
    assert np.array_equal(read(as_picture(PIXELS[0], "BMP")).pixels, PIXELS[:1])


def test_units_become_millimetres(read):
    image = nibabel.Nifti1Image(PIXELS.T, np.diag([125, 250, 500, 1]))
    image.header.set_xyzt_units("micron")
    assert read(image.to_bytes()).spacing == SPACING
    assert (
        read(as_nrrd(PIXELS, spacings=[0.0125, 0.025, 0.05], units=["cm"] * 3)).spacing == SPACING
    )


def test_colour_becomes_luma_and_deep_data_is_scaled(read):
    red = np.zeros((1, 8, 8, 3), np.uint8) + np.uint8([255, 0, 0])
    assert read(as_dicom(red[0], "RGB")).pixels.max() == read(as_png(red[0])).pixels.max() == 76
    deep = np.tile(np.uint16([1000, 1100, 1510, 1000]), (8, 2))
    for content in (as_dicom(deep), as_png(deep)):
        assert read(content).pixels[0, 0, :3].tolist() == [0, 50, 255]
    assert read(as_dicom(PIXELS, "MONOCHROME1")).pixels.tolist() == (255 - PIXELS).tolist()


def test_a_photos_rotation_is_applied(read):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PIXELS[0]).save(file, "PNG", exif=exif)
    assert np.array_equal(read(file.getvalue()).pixels[0], np.rot90(PIXELS[0], -1))


def test_dicom_keeps_its_day_and_its_pixels_shape(read):
    volume = read(as_dicom(PIXELS, AcquisitionDate="20260301", PixelAspectRatio=[4, 3]))
    assert (volume.facts.acquired_on, volume.steps) == (datetime.date(2026, 3, 1), (1, 4 / 3, 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"KRETZFILE 1.0   ", "GE Voluson .vol"),
        (as_dicom(PIXELS, SOPClassUID="1.2.840.113543.6.6.1.3.10002"), "Philips private 3D"),
        (as_ultrasonix(PIXELS, kind=16), "RF data"),
        (as_ultrasonix(PIXELS, kind=2), "before scan conversion"),
        (as_zip({"../up.png": as_png(PIXELS[0])}), "leads outside"),
        (as_zip({"in.zip": as_zip({"a.png": as_png(PIXELS[0])})}), "zip inside a zip"),
        (as_zip({"1.png": as_png(PIXELS[0]), "2.png": as_png(PIXELS[0, 1:])}), "differ in size"),
        (as_zip({"notes.txt": "nothing"}), "holds no scan"),
        (b"patient,side\n", "no format"),
        (as_dicom(PIXELS, Modality="MR"), "not ultrasound: its modality is MR"),
        (as_dicom(PIXELS, NumberOfFrames=5001), "5,001 frames; the limit is 5,000"),
        (
            as_dicom(PIXELS, NumberOfFrames=4000, Rows=8000, Columns=8000),
            "the limit is 1,000,000,000",
        ),
        (nibabel.Nifti1Image(np.zeros((9, 9, 9, 2), np.uint8), np.eye(4)).to_bytes(), "4D"),
        (nibabel.Nifti1Image(PIXELS.T, np.eye(4) + np.eye(4, k=1) / 3).to_bytes(), "sheared"),
        (
            b"NRRD0004\ntype: uint8\ndimension: 2\nsizes: 9 9\ndata file: other.raw\n\n",
            "data file is missing",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(read, content, cause):
    with pytest.raises(RefusedError, match=cause):
        read(content)


def test_the_field_is_found_among_a_screens_banner_text_and_grey_bar(read):
    screen = np.zeros((480, 640), np.uint8)
    screen[:40] = 60
    screen[10:22, 20:200:3] = 255
    screen[100:300, 600:612] = np.arange(200)[:, None]
    screen[70:420, 120:520] = np.random.default_rng(0).integers(20, 200, (350, 400))
    assert read(as_png(screen)).crop == pytest.approx((70, 120, 420, 520), abs=2)
    assert read(as_nifti(Volume(screen[None]))).crop == (0, 0, 480, 640)


REFUSALS = {
    "not ultrasound": "not ultrasound|2 patients",
    "no image": "no image",
    "no header": "need their .mhd or .nhdr header",
    "RF data": "RF data",
    "4D": "4D",
    "data file missing": "data file is missing",
    "two candidate arrays": "var1, var2",
    "pages differ in size": "pages differ in size",
}


def test_every_sample_file_has_the_outcome_that_its_manifest_expects(shared):
    with (shared / "formats/manifest.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) >= 35
    for row in rows:
        path = shared / "formats/files" / row["file"]
        if row["expected_outcome"].startswith("refuse"):
            (cause,) = (text for key, text in REFUSALS.items() if key in row["expected_outcome"])
            with pytest.raises(RefusedError, match=cause):
                read_volume(path)
            continue
        volume = read_volume(path)
        assert volume.pixels.shape == tuple(int(row[key]) for key in ("frames", "rows", "columns"))
        spacing = [float(row[f"spacing_{axis}_mm"] or 0) for axis in "zyx"]
        assert [size or 0 for size in volume.spacing] == pytest.approx(spacing, rel=1e-3), row[
            "file"
        ]
        means = volume.pixels[[0, len(volume.pixels) // 2, -1]].mean(axis=(1, 2))
        expected = [float(row[f"mean_{which}"]) for which in ("first", "middle", "last")]
        assert means == pytest.approx(expected, abs=2), row["file"]
