# Ruby with Bundler, RSpec and minitest, from Debian unless the machine has them.
if ! { command -v bundle && command -v rspec && ruby -rminitest -e ''; }; then
    [ "$(id -u)" -eq 0 ] || elevate=sudo
    ${elevate:-} apt-get -o DPkg::Lock::Timeout=300 update -qq
    ${elevate:-} apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends \
        rake ruby ruby-bundler ruby-minitest ruby-rspec
fi
