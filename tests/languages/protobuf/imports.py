"""Which file a `.proto` import means."""

from jade_mcp.index.imports.model import ImportResolver, Resolution, only
from jade_mcp.syntax.model import Import


class ProtobufResolver(ImportResolver):
    """Takes the one file whose path ends as the import does, with all its names."""

    languages = ("protobuf",)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        return only(self.files.ending_with(imported.module), "*")


RESOLVER = ProtobufResolver
