"""A user's report."""


def build(report):
    (report.directory / "note.txt").write_text("drawn")
