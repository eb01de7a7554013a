"""Reading a page's form as a browser would submit it."""

from html.parser import HTMLParser


class _FormParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms = []
        self.select_name = None

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        name = attributes.get("name")
        if tag == "form":
            self.forms.append({})
        elif tag == "select":
            self.select_name = name
        elif tag == "option" and (
            "selected" in attributes or self.select_name not in self.forms[-1]
        ):
            self.forms[-1][self.select_name] = attributes["value"]
        elif tag == "input" and attributes.get("type") == "checkbox":
            if name and "checked" in attributes:
                self.forms[-1].setdefault(name, []).append(attributes.get("value", "on"))
        elif tag == "input" and name:
            self.forms[-1][name] = attributes.get("value", "")


def read_form(html, field_name, value=None):
    """Return the values of the first form that has `field_name`, with `value` if that is given."""
    parser = _FormParser()
    parser.feed(html)
    return next(
        form for form in parser.forms if field_name in form and value in (None, form[field_name])
    )
