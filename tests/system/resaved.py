"""The forms in which editors and shells save the same text again."""

import codecs


def _lf(data):
    return data.replace(b"\r\n", b"\n")


def _crlf(data):
    return _lf(data).replace(b"\n", b"\r\n")


# These keep every line's number.
FORMS = {
    "LF": _lf,
    "CRLF": _crlf,
    "CR": lambda data: _lf(data).replace(b"\n", b"\r"),
    "CR CR LF": lambda data: _lf(data).replace(b"\n", b"\r\r\n"),
    "BOM": lambda data: codecs.BOM_UTF8 + data,
    "UTF-16": lambda data: codecs.BOM_UTF16_LE + _crlf(data).decode().encode("utf-16-le"),
    "no last newline": lambda data: data.rstrip(b"\r\n"),
    "blank lines at the end": lambda data: data + b"\n \r\n",
}


def spaced(data):
    """With a blank line before each line."""
    return b"\n" + data.replace(b"\n", b"\n\n")


def resave(source, target, form):
    """Writes each file of one folder into a new one, in that form."""
    target.mkdir()
    for path in source.iterdir():
        (target / path.name).write_bytes(form(path.read_bytes()))
    return target
