# cargo-nextest, and a node that reads its test files as patterns. That node stays off PATH.
rm -rf new-runners
flock conda.lock micromamba create --yes --quiet --prefix "$PWD/new-runners" --channel conda-forge cargo-nextest=0.9 nodejs=22
ln -sf "$PWD/new-runners/bin/cargo-nextest" bin/
