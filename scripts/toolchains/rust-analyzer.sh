# rustup's component where rustup can reach it. Otherwise Debian's build, unpacked here rather than installed.
if rust-analyzer --version && [ -d "$(rustc --print sysroot)/lib/rustlib/src" ] && [ ! -e bin/rust-analyzer ]; then
    exit 0
fi
rm -rf rust-analyzer
mkdir rust-analyzer
cd rust-analyzer
apt-cache show rust-web-analyzer >/dev/null 2>&1 || apt-get update
needs() { apt-cache depends "$1" | sed -n "s/^ *Depends: \($2.*\)/\1/p" | head -n 1; }
std=$(needs rust-web-analyzer libstd-rust)
llvm=$(needs "$std" libllvm)
apt-get download rust-web-analyzer rust-web-src "$std" $llvm libz3-4 libedit2 libxml2
for package in *.deb; do
    dpkg --extract "$package" .
done
rm ./*.deb
cat >../bin/rust-analyzer <<WRAPPER
#!/bin/sh
export LD_LIBRARY_PATH="$PWD/usr/lib:$(echo "$PWD"/usr/lib/*-linux-gnu)" RUST_SRC_PATH="$(echo "$PWD"/usr/src/rustc-*/library)"
exec "$PWD/usr/bin/rust-analyzer" "\$@"
WRAPPER
chmod +x ../bin/rust-analyzer
../bin/rust-analyzer --version
