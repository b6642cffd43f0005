"""Where a name of one language of the JVM can be used out of its server's sight."""

from jade_mcp.semantics.links import NameLinks


class JvmLinks(NameLinks):
    """The other languages of the JVM, and the files that name classes for it to load."""

    used_from = dict.fromkeys((".java", ".kt", ".kts", ".scala", ".groovy", ".clj", ".jsp"), "NAME") | dict.fromkeys(
        (".xml", ".properties"), r"\w[.#]NAME"
    )
