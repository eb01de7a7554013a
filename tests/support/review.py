"""Privacy review over the REST API."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from labeling.scans import pixels
from labeling.scans.models import Scan

WHOLE_IMAGE = [0, 0, 64, 80]


def post_review(cast, scan_id, crop=WHOLE_IMAGE, **body):
    return cast.owner.api("POST", f"scans/{scan_id}/review/", crop=crop, **body)


def pass_and_redact(cast, scan_id, crop=WHOLE_IMAGE, **body):
    response = post_review(cast, scan_id, crop, **body)
    assert response.status_code == 202, response.json()
    cast.work()


def return_scan(cast, scan_id):
    assert cast.owner.api("DELETE", f"scans/{scan_id}/review/").status_code == 204


def put_original(cast, scan_id, *contents, **fields):
    files = [SimpleUploadedFile(f"{index}.png", content) for index, content in enumerate(contents)]
    body = encode_multipart(BOUNDARY, {"file": files, **fields})
    return cast.owner.put(f"/api/v1/scans/{scan_id}/review/", body, MULTIPART_CONTENT)


def load_pixels(scan_id):
    return pixels.load(Scan.objects.get(pk=scan_id).stored).pixels


def list_pixel_files(tmp_path):
    return sorted((tmp_path / "files/scans").rglob("*.zip"))
