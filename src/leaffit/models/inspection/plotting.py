"""Plots a tree from left to right, which leaves a full line for each leaf's equation."""

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from leaffit.messages import format_count
from leaffit.models.inspection.node import DecisionPath, TreeNode
from leaffit.models.inspection.text_export import TreeTextFormatter, format_row_count

# Lengths are in points, which are also the data units of the axes.
_FONT_SIZE, _LINE_HEIGHT, _PADDING = 9.0, 11.5, 14.0
_MAX_LINE_LENGTH, _MAX_LINES, _MAX_EQUATIONS = 80, 4, 6
_MAX_TERMINAL_NODES = 256
_TEXT_COLOR, _EDGE_COLOR, _LEAF_COLOR, _SUBTREE_COLOR = "#1a1a1a", "#8b98a5", "#e3eefa", "#eeeeee"


def plot_tree(formatter: TreeTextFormatter, max_depth: int) -> Figure:
    """Return a figure of the tree, with each subtree below `max_depth` collapsed to one box."""
    root = formatter.root
    visible_nodes = [(node, path) for node, path in root.iter_subtree() if len(path) <= max_depth]
    terminal_labels = {
        node.node_id: _format_terminal_label(node, path, formatter)
        for node, path in visible_nodes
        if _is_terminal(node, path, max_depth)
    }
    if len(terminal_labels) > _MAX_TERMINAL_NODES:
        raise ValueError(
            f"A plot holds at most {_MAX_TERMINAL_NODES} terminal nodes; lower max_depth, or use to_text"
        )
    edge_labels = {
        node.node_id: formatter.conditions.format_last_split(path) for node, path in visible_nodes if path
    }
    x, y, height = {root.node_id: _PADDING}, {}, _PADDING / 2
    for node, _ in visible_nodes:
        if node.node_id in terminal_labels:
            box_height = (terminal_labels[node.node_id].count("\n") + 1) * _LINE_HEIGHT + _PADDING
            y[node.node_id], height = height + box_height / 2, height + box_height
        else:
            edge_length = (
                max(_measure_text_width(edge_labels[child.node_id]) for child in node.children)
                + _PADDING * 1.5
            )
            x.update({child.node_id: x[node.node_id] + edge_length for child in node.children})
    for node, _ in reversed(visible_nodes):
        if node.node_id not in terminal_labels:
            y[node.node_id] = sum(y[child.node_id] for child in node.children) / 2
    width = (
        max(x[node_id] + _measure_text_width(text) for node_id, text in terminal_labels.items())
        + 2 * _PADDING
    )
    height += _PADDING / 2

    figure = Figure(figsize=(width / 72, height / 72), dpi=150)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    # A dollar sign in a feature or category name must not start math text.
    style: dict = {"fontsize": _FONT_SIZE, "color": _TEXT_COLOR, "parse_math": False, "usetex": False}
    for node, path in visible_nodes:
        node_x, node_y = x[node.node_id], y[node.node_id]
        if path:
            parent_x, parent_y = x[path[-1][0].node_id], y[path[-1][0].node_id]
            line_width = 0.7 + 3 * node.record["count"] / root.record["count"]
            axes.plot(
                [parent_x, parent_x, node_x], [parent_y, node_y, node_y], color=_EDGE_COLOR, lw=line_width
            )
            axes.text(parent_x + _PADDING / 2, node_y - 3, edge_labels[node.node_id], va="bottom", **style)
        if node.node_id in terminal_labels:
            box = {
                "boxstyle": "round,pad=0.4",
                "fc": _LEAF_COLOR if node.is_leaf else _SUBTREE_COLOR,
                "ec": "none",
            }
            axes.text(node_x + 3, node_y, terminal_labels[node.node_id], va="center", bbox=box, **style)
    return figure


def _is_terminal(node: TreeNode, path: DecisionPath, max_depth: int) -> bool:
    return node.is_leaf or len(path) == max_depth


def _format_terminal_label(node: TreeNode, path: DecisionPath, formatter: TreeTextFormatter) -> str:
    if not node.is_leaf:
        leaf_count = sum(descendant.is_leaf for descendant, _ in node.iter_subtree())
        return f"{leaf_count} more leaves, {format_row_count(node)}"
    equations = formatter.format_equations(node, path)
    max_lines = _MAX_LINES if len(equations) == 1 else _MAX_LINES // 2
    lines = [line for parts in equations[:_MAX_EQUATIONS] for line in _wrap_equation(parts, max_lines)]
    if len(equations) > _MAX_EQUATIONS:
        lines.append(f"... {format_count(len(equations) - _MAX_EQUATIONS, 'more equation')}")
    return "\n".join([f"leaf {node.node_id}, {format_row_count(node)}", *lines])


def _wrap_equation(parts: list[str], max_lines: int) -> list[str]:
    first, *terms = parts
    lines = [first]
    for index, term in enumerate(terms):
        if len(lines[-1]) + len(term) < _MAX_LINE_LENGTH:
            lines[-1] += f" {term}"
        elif len(lines) < max_lines:
            lines.append(f"      {term}")
        else:
            lines[-1] += f" ... {len(terms) - index} more terms"
            break
    return lines


def _measure_text_width(text: str) -> float:
    font = FontProperties(size=_FONT_SIZE)
    lines = text.splitlines()
    return max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)
