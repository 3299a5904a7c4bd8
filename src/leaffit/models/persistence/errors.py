"""Errors of saving and loading."""


class ModelFormatError(ValueError):
    """A model cannot be stored, or a file cannot be loaded; the message is complete."""


class UntrustedTypesError(ModelFormatError):
    """A file names classes or functions, listed in `type_names`, that the caller has not trusted."""

    def __init__(self, type_names: list[str]) -> None:
        super().__init__(type_names)
        self.type_names = type_names

    def __str__(self) -> str:
        return (
            "the model contains types that can run code when loaded; if you trust its source, "
            f"pass trusted={self.type_names!r}"
        )
