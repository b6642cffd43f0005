# gopls and jdtls from conda-forge. jdtls brings the JDK that it needs.
rm -rf gopls jdtls
flock conda.lock micromamba create --yes --quiet --prefix "$PWD/gopls" --channel conda-forge --no-deps gopls=0.20
ln -sf "$PWD/gopls/bin/gopls" bin/
flock conda.lock micromamba create --yes --quiet --prefix "$PWD/jdtls" --channel conda-forge jdtls=1.57 openjdk=21
# jdtls downloads Maven plugins. Its JDK must trust what the machine's does, such as a mirror's certificate.
trusted=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')/lib/security/cacerts
if [ -f "$trusted" ]; then
    ln -sf "$trusted" jdtls/lib/jvm/lib/security/cacerts
fi
cat >bin/jdtls <<WRAPPER
#!/bin/sh
export CONDA_PREFIX="$PWD/jdtls" JAVA_HOME="$PWD/jdtls/lib/jvm" PATH="$PWD/jdtls/bin:\$PATH"
exec "$PWD/jdtls/bin/jdtls" "\$@"
WRAPPER
chmod +x bin/jdtls
