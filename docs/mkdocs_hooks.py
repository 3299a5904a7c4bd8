"""MkDocs hooks that give the site the repository's layout, so that a relative link works in both."""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
# A browser would download these files, so the site shows them as code.
LANGUAGE_BY_SUFFIX = {".py": "python", ".yaml": "yaml", ".cff": "yaml", ".toml": "toml", ".txt": "", "": ""}
LINK_PATH_PATTERN = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Move the manual under docs/, then add README.md and all that is reachable by links."""
    manual_files = [file for file in files if file.src_dir == config.docs_dir]
    pending_uris = ["README.md"]
    for file in manual_files:
        files.remove(file)
        if file.inclusion.is_included():
            pending_uris.append(f"docs/{file.src_uri}")
    while pending_uris:
        uri = pending_uris.pop()
        if {uri, f"{uri}.md"} & files.src_uris.keys() or not (ROOT / uri).exists():
            continue
        if _is_source(uri):
            file = File.generated(config, f"{uri}.md", content=_render_source(uri))
        else:
            file = File(uri, str(ROOT), config.site_dir, config.use_directory_urls)
        if uri.endswith("/README.md"):  # MkDocs would name it index.html, which a report already has.
            file.dest_uri = uri.removesuffix(".md") + ".html"
        if not uri.startswith("docs/"):
            file.inclusion = InclusionLevel.NOT_IN_NAV
        if uri.endswith(".md"):
            link_paths = LINK_PATH_PATTERN.findall(file.content_string)
            pending_uris += (_resolve_link(uri, path) for path in link_paths)
        files.append(file)
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Point links to sources at their generated pages, and unescape pipes in the code spans of tables."""
    markdown = LINK_PATH_PATTERN.sub(
        lambda match: (
            f"{match[0].rstrip('/')}.md"
            if _is_source(_resolve_link(page.file.src_uri, match[0]))
            else match[0]
        ),
        markdown,
    )
    return re.sub(r"`[^`\n]+`", lambda match: match[0].replace(r"\|", "|"), markdown)


def _resolve_link(page_uri: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page_uri), path))


def _is_source(uri: str) -> bool:
    path = ROOT / uri
    return path.is_dir() or (path.is_file() and path.suffix in LANGUAGE_BY_SUFFIX)


def _render_source(uri: str) -> str:
    """Return a page that shows a source file, or each source file of a directory."""
    path, sections = ROOT / uri, [f"# `{uri}`"]
    for source_path in sorted(path.iterdir()) if path.is_dir() else [path]:
        if source_path.is_file() and source_path.suffix in LANGUAGE_BY_SUFFIX:
            if path.is_dir():
                sections.append(f"## `{source_path.name}`")
            source = source_path.read_text(encoding="utf-8")
            sections.append(f"````{LANGUAGE_BY_SUFFIX[source_path.suffix]}\n{source}\n````")
    return "\n\n".join(sections)
