"""`ddhlab serve --demo`, and the processes that it looks after."""

import signal

import psutil

from tests.support.site import TRAINING_TIMEOUT_SECONDS, Site, wait_for


def test_the_demo_fills_in_restarts_a_dead_child_leaves_no_process_and_keeps_its_data(tmp_path):
    def scans(person):
        return person.call("GET", "studies/1/scans/")["results"]

    def alive(processes):
        return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]

    with Site(tmp_path, "--demo") as site:
        first = site.admin
        assert "Simulated data" in first.send("GET", "/").text
        before = wait_for(lambda: scans(first), TRAINING_TIMEOUT_SECONDS, every=1)
        parent = psutil.Process(site.process.pid)
        (web,) = (child for child in parent.children() if "waitress" in child.cmdline())
        web.kill()
        wait_for(lambda: "The web process ended" in site.log)
        wait_for(lambda: any("waitress" in child.cmdline() for child in alive(parent.children())))
        family = parent.children(recursive=True)
    wait_for(lambda: not alive(family), 10)

    with Site(tmp_path, "--demo") as site:
        assert site.admin.password != first.password
        assert len(site.admin.call("GET", "studies/")["results"]) == 1
        assert {scan["id"] for scan in scans(site.admin)} >= {scan["id"] for scan in before}
        family = psutil.Process(site.process.pid).children(recursive=True)
        site.process.send_signal(signal.SIGKILL)
        wait_for(lambda: not alive(family), 10)
