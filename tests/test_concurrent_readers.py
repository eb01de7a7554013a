from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.scans import as_nifti, coded, unique


def test_eight_readers_at_once_give_each_scan_exactly_the_readings_asked_for(site):
    study = site.admin.new_study(readers_per_scan=3)
    scans = [site.admin.upload(study, as_nifti(unique(coded(4)))) for _ in range(16)]
    readers = [site.new_person(f"rival{number}") for number in range(8)]
    for reader in readers:
        site.admin.add_member(study, reader, "reader")
    for scan in scans:
        site.admin.await_scoring(scan)

    def read_all(reader):
        case = reader.call("POST", f"studies/{study}/next-case/")
        while case:
            ahead = reader.call("POST", f"studies/{study}/next-case/", json={"after": case["id"]})
            answer = {
                "adequate": True,
                "first_frame": 1,
                "last_frame": 2,
                "version": case["version"],
            }
            reader.call("POST", f"cases/{case['id']}/reading/", json=answer)
            case = ahead

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(read_all, readers))
    rows = site.admin.export(study)
    assert Counter(int(row["scan"]) for row in rows) == dict.fromkeys(scans, 3)
    assert len({(row["scan"], row["reader"]) for row in rows}) == 48
