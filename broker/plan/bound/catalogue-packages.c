/* The catalogue: package managers. A package's scripts run as whoever installs it, so a package
 * in a file is a file that is run. One from a repository is not. */
#include "plan/bound/catalogue-row.h"

#define APT_SETTINGS                                                                               \
    "Dpkg::Options::=--force-* DPkg::Lock::Timeout=* Dpkg::Use-Pty=* Dpkg::Progress-Fancy=* "      \
    "DPkg::Options::=--force-* Dpkg::Lock::Timeout=* DPkg::Use-Pty=* "                             \
    "APT::Get::* APT::Install-* APT::AutoRemove::* APT::Color=* APT::Default-Release=* "           \
    "APT::Update::Error-Mode=* APT::Keep-Downloaded-Packages=* Acquire::Retries=* "                \
    "Acquire::ForceIPv* Acquire::Check-* Acquire::Languages=* Acquire::AllowReleaseInfoChange* "   \
    "Acquire::http::Proxy=* Acquire::https::Proxy=* Acquire::http::Timeout=* "                     \
    "Acquire::https::Timeout=* Debug::* quiet=*"
#define PIP_FILES ".* */* *file:* *.whl *.whl[* *.zip *.tar* *.tgz *.tbz *.txz"
#define NPM_FILES ".* */* *file:* *.tgz *.tar *.tar.gz"
#define NPM_INSTALLS                                                                               \
    "install i in ins inst insta instal isnt isnta isntal isntall add update up upgrade udpate "   \
    "rebuild rb uninstall un remove rm r"
#define NPM_RUNS_ITS_DIRECTORY                                                                     \
    "run run-script rum urn test t tst start stop restart ci clean-install install-test it "       \
    "install-ci-test cit link ln pack publish version build dev"

static const PbCatalogueRow PIP[] = {
    {"install download wheel lock", 0,
     "-IU --upgrade --user --pre --no-deps --no-index --force-reinstall --ignore-installed "
     "--break-system-packages --no-build-isolation -ditw= --dest= --index-url= --target= "
     "--wheel-dir= --extra-index-url= --prefix= --root= --src= --report=",
     PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND, .matching = PIP_FILES},
               {PB_RUNS_PACKAGE, PB_BY_OPTION,
                "-cefr= --constraint= --editable= --find-links= --requirement="},
               {PB_RUNS_PACKAGE, PB_BY_OPTION, "-i --index-url --extra-index-url"}),
     .within = "setup.py setup.cfg pyproject.toml",
     .opaque = "pip install file:///opt/a%2f; pip install -r /dev/stdin",
     .changeable =
         "pip install .; pip3 install -e '.[dev]'; pip install -Ur requirements.txt; "
         "pip install a.whl; pip install 'a @ file:///home/alice/a'; "
         "pip install '/home/alice[dev]'; pip -q install --requirem=a; pip install ./file:/opt/a",
     .plain = "pip install requests; pip install -U --target ./lib 'a>=1.0'; "
              "pip install git+https://a/b; pip install -i https://a/simple b"},
    {"config", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "edit"}),
     .opaque = "pip config --editor id edit", .plain = "pip config list"},
    {NULL},
};

static const PbCatalogueRow UV[] = {
    {"pip", .commands = PIP, .changeable = "uv pip install .", .plain = "uv pip list"},
    {"run", .traits = PB_TRAITS({PB_RUNS_CODE}), .opaque = "uv run a; pipx run a"},
    {"tool", .commands = UV, .opaque = "uv tool run a", .plain = "uv tool list"},
    {"install inject", 0, NULL,
     PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND, .matching = PIP_FILES}),
     .within = "setup.py setup.cfg pyproject.toml", .changeable = "pipx install .",
     .plain = "pipx install black"},
    {"sync build add", .traits = PB_TRAITS({PB_RUNS_FILE}), .within = "pyproject.toml",
     .changeable = "uv sync"},
    {NULL},
};

static const PbCatalogueRow CARGO[] = {
    {"install", 0, NULL, PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_OPTION, "--path= --git="}),
     .within = "Cargo.toml build.rs", .changeable = "cargo install --path .",
     .plain = "cargo install ripgrep; cargo install --git https://a/b"},
    {"search uninstall version help info new init", .plain = "cargo search a"},
    {"*", 0, NULL, PB_TRAITS({PB_RUNS_FILE}, {PB_RUNS_FILE, PB_BY_OPTION, "--manifest-path="}),
     .within = "Cargo.toml build.rs", .changeable = "cargo build --release; cargo run"},
    {NULL},
};

static const PbCatalogueRow APT[] = {
    {"install reinstall upgrade full-upgrade dist-upgrade remove purge autoremove autopurge "
     "build-dep",
     0, NULL, PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .matching = ".* /* *.deb"}),
     .changeable = "apt -y yes install ./a.deb; apt-get -y install b /home/alice/a.deb",
     .plain = "apt-get install -y nginx bash; apt install a/bookworm-backports; apt purge 'a*'"},
    {"edit-sources", .traits = PB_TRAITS({PB_RUNS_CODE}), .opaque = "apt edit-sources"},
    {"source", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-b --build --compile"}),
     .opaque = "apt-get source -b a", .plain = "apt-get source a"},
    {NULL},
};

static const PbCatalogueRow DNF[] = {
    {"install in localinstall reinstall rei upgrade up update localupdate downgrade dg swap", 0,
     NULL, PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND, .matching = "*.rpm file:*"}),
     .changeable = "dnf install -y a.rpm; zypper in ./a.rpm; yum localinstall file:///home/alice/a",
     .plain = "dnf -y install nginx /usr/bin/a; dnf install https://a/b.rpm"},
    {"shell sh", .traits = PB_TRAITS({PB_RUNS_CODE}), .opaque = "dnf shell"},
    {"builddep build-dep", 0, NULL,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .matching = "*.spec"},
               {PB_RUNS_CODE, PB_BY_OPTION, "-D= --define="}),
     .changeable = "dnf builddep a.spec", .plain = "dnf builddep a"},
    {NULL},
};

static const PbCatalogueRow SNAP[] = {
    {"install try", 0, NULL,
     PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND,
                .matching = ".* /* file:* *.snap *.flatpak *.flatpakref"}),
     .changeable = "snap install --dangerous a.snap; flatpak install a.flatpak",
     .plain = "snap install lxd; flatpak install flathub app/a.b/x86_64/stable"},
    {"run enter build", .traits = PB_TRAITS({PB_RUNS_CODE}),
     .opaque = "snap run --shell a; flatpak run --command=sh a"},
    {NULL},
};

const PbCatalogueRow PB_CATALOGUE_PACKAGES[] = {
    /* A switch such as -y takes the next word if that is "yes" or "no", so none is listed. */
    {"apt apt-get aptitude apt-cache apt-mark", PB_SYNTAX_UNABRIDGED | PB_SYNTAX_ANY_CASE,
     "-t= --target-release=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-o= --option=", .except = APT_SETTINGS},
               {PB_RUNS_CODE, PB_BY_OPTION, "-c= --config-file= --solver= --planner="},
               {PB_RUNS_FILE, PB_BY_OPTION, "--with-source="}),
     APT,
     .opaque = "apt-get -o APT::Update::Pre-Invoke::=a update; apt -oDir::Bin::dpkg=a install b; "
               "apt-get -c a update; apt-get -yc a update; apt --OPTION=dpkg::post-invoke::=a up; "
               "apt-get -o Dpkg::Options::=--pre-invoke=a install b",
     .plain = "apt-get update; apt-get -o Dpkg::Options::=--force-confold upgrade; "
              "apt-get -o DPkg::Lock::Timeout=60 install a; apt-cache policy bash"},
    {"dpkg", PB_SYNTAX_UNABRIDGED, "-BEGR --root= --admindir= --instdir= --log=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--pre-invoke= --post-invoke= --status-logger="},
               {PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .with = "-i --install --unpack"},
               {PB_RUNS_FILE, PB_BY_OPTION, "--admindir"}),
     .opaque = "dpkg --pre-invoke=a -i /opt/b",
     .changeable = "dpkg -i x.deb; dpkg --force-all --install /opt/a.deb /home/alice/x.deb; "
                   "dpkg -Ri .",
     .plain =
         "dpkg -i /opt/a.deb; dpkg -l bash; dpkg -I a.deb; dpkg -c a.deb; dpkg --configure -a"},
    {"gdebi", 0, "-nq",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND}, {PB_RUNS_CODE, PB_BY_OPTION, "-o= --option="}),
     .changeable = "gdebi -n a.deb"},
    {"alien", 0, NULL, PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .with = "-i --install"}),
     .changeable = "alien -i a.rpm", .plain = "alien --to-deb a.rpm"},
    {"debootstrap", 0, NULL, PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND, .skip = 3, .matching = "*/*"}),
     .changeable = "debootstrap sid /mnt /srv/a ./b", .plain = "debootstrap --arch=arm64 sid ./a"},
    {"dnf yum microdnf tdnf zypper", 0, "-qvyn --assumeyes",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPTION, "-c= --config="},
               {PB_RUNS_CODE, PB_BY_OPTION, "--setopt=", .matching = "*plugin* *reposdir* *file:*"},
               {PB_RUNS_CODE, PB_BY_OPTION, "--repofrompath=", .except = "*,https://* *,http://*"}),
     DNF, .opaque = "dnf --setopt=pluginpath=a check; dnf --repofrompath=a,/tmp install b",
     .changeable = "dnf -c a.conf upgrade",
     .plain = "dnf5 upgrade --refresh; dnf --setopt=install_weak_deps=False install a"},
    {"rpm rpmquery rpmverify", PB_SYNTAX_UNABRIDGED,
     "-ahlpv --force --nodeps -r= --root= --dbpath=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION,
                "-D= --define= --pipe= --macros= --rcfile= --load= --specfile"},
               {PB_RUNS_CODE, PB_BY_OPTION, "-E= --eval=",
                .except = "%fedora %rhel %dist %_arch %{fedora} %{rhel} %{dist} %{_arch}"},
               {PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND,
                .with = "-iUF --install --upgrade --freshen --reinstall", .without = "-q --query"}),
     .opaque = "rpm -E '%(id)'; rpm -qa --pipe id; rpm -i '/opt/*/a.rpm'",
     .changeable = "rpm -ivh a.rpm; rpm -Uvh ./a.rpm",
     .plain = "rpm -qi bash; rpm -qpi a.rpm; rpm -E %fedora; rpm -e a; rpm --import a"},
    {"pacman", 0, "-QRSsuy --noconfirm --needed -br= --overwrite= --ignore=",
     PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND, .with = "-U --upgrade"},
               {PB_RUNS_FILE, PB_BY_OPTION, "--config= --hookdir="}),
     .changeable = "pacman -U a.pkg.tar.zst; pacman --config a -Syu",
     .plain = "pacman -Syu --noconfirm a; pacman -Qi bash; pacman -Sc"},
    {"apk", 0, "-qvU --no-cache --allow-untrusted -t= --virtual=",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .skip = 1, .matching = "*.apk*"},
               {PB_RUNS_PACKAGE, PB_BY_OPTION, "-X= --repository= --repositories-file="}),
     .changeable = "apk add --allow-untrusted a.apk",
     .plain = "apk add --no-cache bash; apk add -X https://a/b c"},
    {"snap flatpak", .commands = SNAP, .plain = "snap list; flatpak update"},

    {"pip", 0, "-qv --isolated --no-cache-dir --no-input --cache-dir= --cert= --log= --proxy=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--python="}), PIP, .opaque = "pip --python a list",
     .plain = "pip list; pip3.11 uninstall -y a; pip show ./a"},
    {"uv pipx", .commands = UV, .plain = "pipx list"},
    {"npm pnpm yarn yarnpkg", PB_SYNTAX_UNABRIDGED, "-DEfSy",
     PB_TRAITS(
         {PB_RUNS_CODE, PB_BY_OPERAND,
          .matching = "exe exec x dlx explo explor explore ed edi edit create init node "
                      "true false"},
         {PB_RUNS_CODE, PB_BY_OPTION,
          "--script-shell= --node-options= --git= --editor= --shell= --browser="},
         {PB_RUNS_FILE, PB_BY_OPTION, "--userconfig= --globalconfig="},
         {PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND, .command = NPM_INSTALLS, .matching = NPM_FILES,
          .except = "@*"},
         {PB_RUNS_CODE, PB_BY_EVERY_OPERAND, .command = NPM_INSTALLS,
          .matching = "*@.* *@/* *@file:*"},
         /* With -g and no package, the working directory is the package. */
         {PB_RUNS_FILE, PB_BY_NO_OPERAND, .skip = 1, .with = "-g --global", .command = "install i"},
         {PB_ENTERS, PB_BY_OPTION, "-C= --prefix= --dir= --cwd="},
         {PB_RUNS_FILE, .without = "-g --global", .command = NPM_INSTALLS},
         {PB_RUNS_FILE, .command = NPM_RUNS_ITS_DIRECTORY}, {PB_RUNS_FILE, PB_BY_NO_OPERAND}),
     .queries = "-v --version -h --help", .within = "package.json",
     .opaque = "npm exec a; yarn dlx a; npm explore a -- id; npm i -g a@./b; "
               "npm i -g a --script-shell=b",
     .changeable = "npm install; npm i a; npm install -g .; npm install -g; npm -g i file:a; yarn; "
                   "npm i -g a.tgz; npm run build; npm test; npm ci --prefix /home/alice/a",
     .plain = "npm install -g typescript; npm -g i @a/b@1; npm --prefix /opt/a install; npm -v; "
              "npm ls -g; npm config get prefix; npm update -g; yarn global add a"},
    {"npx pnpx bunx uvx", .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version",
     .opaque = "npx a; npx -c id", .plain = "npx --version"},
    {"gem", 0, "-NV --no-document -inv= --install-dir= --bindir= --version?",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "exe exec op ope open"},
               {PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .skip = 1, .matching = "*.gem *.gemspec"},
               {PB_RUNS_FILE, PB_BY_OPTION, "-g? --file?"}),
     .opaque = "gem exec a; gem open -e id a", .changeable = "gem install a.gem; gem install -g",
     .plain = "gem install rails -v 7; gem list"},
    {"bundle bundler composer poetry pipenv", 0, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "e ex exe exec run shell console open"},
               {PB_RUNS_FILE, PB_BY_OPTION, "-d= --working-dir= --gemfile="}, {PB_RUNS_FILE}),
     .queries = "-v -V --version", .within = "Gemfile composer.json pyproject.toml",
     .opaque = "bundle exec a; poetry run a", .changeable = "bundle install; composer install",
     .plain = "composer --version"},
    {"cargo", PB_SYNTAX_UNABRIDGED, "-qv --locked --offline",
     PB_TRAITS({PB_ENTERS, PB_BY_OPTION, "-C="}, {PB_RUNS_CODE, PB_BY_OPTION, "--config="}), CARGO,
     .opaque = "cargo --config build.rustc=a install b", .plain = "cargo --version"},
    {"cpan cpanm", 0, NULL,
     PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND, .matching = ".* /* file:* *.tar.gz"},
               {PB_RUNS_CODE, PB_BY_NO_OPERAND}),
     .queries = "--version", .within = "Makefile.PL Build.PL", .opaque = "cpan",
     .changeable = "cpanm .", .plain = "cpanm JSON::XS"},
    {NULL},
};
