# TypeScript 7 is its own server. typescript-language-server needs an older TypeScript beside it.
npm install --silent --no-audit --no-fund --prefix typescript typescript@7
npm install --silent --no-audit --no-fund --prefix node-servers typescript@5 typescript-language-server@5 pyright@1.1
ln -sf "$PWD/typescript/node_modules/.bin/tsc" bin/
for program in typescript-language-server pyright-langserver; do
    ln -sf "$PWD/node-servers/node_modules/.bin/$program" bin/
done
