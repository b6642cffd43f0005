"""Ruby's servers. ruby-lsp renames no methods, so solargraph is asked next."""

from jade_mcp.semantics.family import Family, Installer, Server, Signal


def _gem(name: str) -> Installer:
    return Installer(
        (("gem", "install", "--user-install", "--bindir", "{home}/bin", name),),
        manual=f"install Ruby, then run: gem install {name}",
    )


RUBY_LSP = Server(
    name="ruby-lsp",
    command=("ruby-lsp",),
    installer=_gem("ruby-lsp"),
    ready=Signal("$/progress", r'(?=.*"indexing-progress")(?=.*"kind": "end")'),
    indexes=True,
    checks_types=False,
)

SOLARGRAPH = Server(
    name="solargraph",
    command=("solargraph", "stdio"),
    installer=_gem("solargraph"),
    loading="Mapping|Cataloging",
    diagnostics="none",
    checks_types=False,
)

FAMILY = Family(
    key="ruby",
    language_ids={"ruby": "ruby"},
    servers=(RUBY_LSP, SOLARGRAPH),
    manifests=("Gemfile",),
    keywords="alias and begin break case class def do else elsif end ensure false for if in module next nil not or "
    "redo rescue retry return self super then true undef unless until when while yield",
    identifier=r"[^\W\d]\w*[?!]?",
    shares_renames=True,
    stand_ins=("super",),
    implicit_members=r"initialize\w*",
)
