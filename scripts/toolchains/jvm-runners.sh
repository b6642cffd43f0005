# Gradle and sbt from conda-forge, on the machine's own JDK.
rm -rf jvm-runners
flock conda.lock micromamba create --yes --quiet --prefix "$PWD/jvm-runners" --channel conda-forge --no-deps gradle sbt=1
ln -sf "$PWD/jvm-runners/bin/gradle" "$PWD/jvm-runners/share/sbt/bin/sbt" bin/
