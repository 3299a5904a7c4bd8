"""Figure styles and text escaping behind the API of experiment scripts."""
