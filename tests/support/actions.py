"""What people do in the browser."""

import base64

from tests.support.browser import go_to
from tests.support.site import TRAINING_TIMEOUT_SECONDS

SLOW = TRAINING_TIMEOUT_SECONDS * 1000
DROP = """([name, encoded]) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], name));
    const event = new DragEvent("drop", {dataTransfer, bubbles: true});
    document.querySelector("#drop").dispatchEvent(event);
}"""


def upload_and_score(site, study, content):
    scan = site.admin.upload(study, content)
    site.admin.await_scoring(scan)
    return scan


def follow_links(page, *link_names):
    """Click each link, and wait for its page's scripts, which a click does not wait for."""
    for link_name in link_names:
        page.get_by_role("link", name=link_name, exact=True).first.click()
        page.wait_for_load_state()


def drop(page, name, content, patient, age=""):
    page.get_by_label("Patient code").fill(patient)
    page.get_by_label("Side").select_option("left")
    page.get_by_label("Age in days").fill(str(age))
    page.evaluate(DROP, [name, base64.b64encode(content).decode()])
    return page.locator("#uploads li", has_text=name)


def mark(page, truth, trim):
    """Answer the case on screen, with a range that is narrower than the truth's, and submit."""
    source = page.locator("#stage").get_attribute("data-source")
    if not truth.adequate:
        page.keyboard.press("5")
    elif truth.first_frame is None:  # A still.
        page.keyboard.press("f")
    else:
        for key, frame in (("f", truth.first_frame + trim), ("l", truth.last_frame - trim)):
            go_to(page, frame)
            page.keyboard.press(key)
    page.keyboard.press("Enter")
    page.wait_for_selector(f"#stage:not([data-source='{source}']), #room[hidden]", state="attached")
