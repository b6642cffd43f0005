# Delve, gdb and lldb-dap from conda-forge, and tsx to run TypeScript.
rm -rf debuggers
flock conda.lock micromamba create --yes --quiet --prefix "$PWD/debuggers/delve" --channel conda-forge --no-deps delve
flock conda.lock micromamba create --yes --quiet --prefix "$PWD/debuggers/native" --channel conda-forge gdb=18 lldb
npm install --silent --no-audit --no-fund --prefix debuggers/tsx tsx@4
ln -sf "$PWD/debuggers/delve/bin/dlv" "$PWD/debuggers/native/bin/gdb" "$PWD/debuggers/native/bin/lldb-dap" bin/
