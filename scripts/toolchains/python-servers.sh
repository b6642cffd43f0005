# Python's other language servers, and clangd, whose makers' builds are on PyPI.
"$PYTHON" -m venv python-servers
python-servers/bin/pip install --quiet ty python-lsp-server pyflakes jedi-language-server 'clangd==22.*'
for program in ty pylsp jedi-language-server clangd; do
    ln -sf "$PWD/python-servers/bin/$program" bin/
done
