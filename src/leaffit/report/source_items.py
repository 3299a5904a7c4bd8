"""The numbered figures and tables of the dissertation, which are recognised by their file names."""

import re

_ITEM_NAME = re.compile(r"(figure|table)_(\d+)_(\d+)")


def format_source_item(name: str) -> str:
    """Return "Table 3.5" for the name `table_3_5`, or an empty string if `name` is not numbered."""
    match = _ITEM_NAME.fullmatch(name)
    return f"{match[1].capitalize()} {match[2]}.{match[3]}" if match else ""


def add_source_number(name: str, caption: str) -> str:
    """Start `caption` with the item's number. LaTeX captions omit it, since LaTeX numbers its own floats."""
    item = format_source_item(name)
    return f"{item}. {caption}" if item and not caption.startswith(item) else caption


def list_source_items(experiments: list[dict]) -> list[dict[str, str]]:
    """Return the `item`, `experiment`, `caption` and relative `path` of each numbered output, in order."""
    items = [
        {
            "item": item,
            "experiment": experiment["name"],
            "caption": output["caption"].removeprefix(f"{item}. "),
            "path": f"{experiment['path']}/{kind}/{output['name']}.{suffix}",
        }
        for experiment in experiments
        for kind, suffix in (("figures", "png"), ("tables", "md"))
        for output in experiment[kind]
        if (item := format_source_item(output["name"]))
    ]
    return sorted(items, key=lambda entry: entry["item"])
