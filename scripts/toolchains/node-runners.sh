# The JavaScript test runners and checkers. Conformance projects link to this node_modules.
npm install --silent --no-audit --no-fund --prefix node-runners \
    ava@6 eslint@9 jest@29 mocha@11 pnpm@9 prettier@3 typescript@5 vitest@3 yarn@1
for program in pnpm prettier yarn; do
    ln -sf "$PWD/node-runners/node_modules/.bin/$program" bin/
done
# A Yarn with Plug'n'Play, kept apart from the classic one.
npm install --silent --no-audit --no-fund --prefix yarn-berry @yarnpkg/cli-dist@4
