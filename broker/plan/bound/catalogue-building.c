/* The catalogue: git, build tools, and tools that configure machines. */
#include "plan/bound/catalogue-row.h"

#define GIT_PLAIN_SETTINGS                                                                         \
    "user.name=* user.email=* color.* advice.* init.defaultBranch=* core.autocrlf=* "              \
    "core.fileMode=* core.quotePath=* core.pager=cat commit.gpgSign=false pull.rebase=* "          \
    "pull.ff=* core.filemode=* core.quotepath=* commit.gpgsign=false http.sslverify=* "            \
    "http.sslVerify=* http.proxy=*"
#define GIT_PROGRAM_SETTINGS                                                                       \
    "alias.* pager.* include.* includeIf.* filter.* *.pager *editor *Command *.cmd *.helper "      \
    "*.program *.hooksPath *.fsmonitor *.askPass *.gitProxy *.textconv *.driver *.external "       \
    "*.uploadpack *.receivepack *.templateDir *Hook"
#define GIT_REMOTE_PROGRAMS "--exec= --upload-pack= --receive-pack="
#define MAKEFILES "GNUmakefile makefile Makefile"
#define ANSIBLE_OPTIONS                                                                            \
    "-bCDkKov --become --check --diff --list --syntax-check -cfltTu= --connection= --forks= "      \
    "--limit= --tags= --skip-tags= --timeout= --user= --become-user= --private-key= --host="
/* A variable is a template, and some name programs. */
#define ANSIBLE_CODE "*{{* *{%* *ansible_* *@* *\\*"
#define ANSIBLE_SSH "--ssh-common-args= --ssh-extra-args= --scp-extra-args= --sftp-extra-args="
#define ANSIBLE_FILES                                                                              \
    "-iM= --inventory= --inventory-file= --module-path= --playbook-dir= --vault-password-file="

/* A repository's own hooks and settings run code too, but no argument names them. */
static const PbCatalogueRow GIT[] = {
    {"rebase", 0, "-fmnqv -CsX= -rS? --onto=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-x= --exec= -i --interactive --edit-todo"}),
     .opaque = "git rebase -x id; git rebase main --exe=id; git -C a rebase -qxid; git rebase -i a",
     .plain = "git rebase main; git rebase -Xindex main; git rebase --continue"},
    {"clone init", 0, "-lnqsv -bjo= --branch= --depth=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-c= --config=", .except = GIT_PLAIN_SETTINGS},
               {PB_RUNS_CODE, PB_BY_OPTION, "-u= --upload-pack="},
               {PB_RUNS_FILE, PB_BY_OPTION, "--template="}),
     .within = "hooks config", .opaque = "git clone -u id a; git clone -c core.sshCommand=id a",
     .changeable = "git clone --template=t a", .plain = "git clone -bcu --depth 1 https://a/b c"},
    {"config", PB_SYNTAX_IN_ORDER, "--global --system --local --add -f= --file=",
     PB_TRAITS(
         {PB_RUNS_CODE, PB_BY_OPERAND, .skip = 1, .command = GIT_PROGRAM_SETTINGS,
          .except = "cat store cache"},
         {PB_RUNS_CODE, PB_BY_EVERY_OPERAND, .command = "set", .matching = GIT_PROGRAM_SETTINGS},
         {PB_RUNS_CODE, .command = "edit"}, {PB_RUNS_CODE, PB_BY_OPTION, "-e --edit"}),
     .opaque = "git config alias.a '!id' --get; git config --global core.sshCommand id; "
               "git config set --global core.pager id; git config -e",
     .plain = "git config --global user.name a; git config --get core.pager; git config -l; "
              "git config core.editor; git config credential.helper store"},
    {"grep", 0,
     "-cilnvwEFP -efABC=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-O? --open-files-in-pager?"}),
     .opaque = "git grep -Oid a", .plain = "git grep -c bash; git grep -e -O"},
    {"bisect submodule hook", 0, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "run foreach visualize view"}),
     .opaque = "git bisect run id; git submodule -q foreach id",
     .plain = "git bisect good; git submodule update --init"},
    {"difftool mergetool filter-branch filter-repo for-each-repo merge-index send-email instaweb "
     "daemon shell web--browse remote-ext submodule--helper bisect--helper difftool--helper svn "
     "credential",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .opaque = "git difftool -x id; git filter-branch"},
    {"ls-remote", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-u= " GIT_REMOTE_PROGRAMS}),
     .opaque = "git ls-remote --upload-pack=id .", .plain = "git ls-remote origin"},
    {"*", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, GIT_REMOTE_PROGRAMS}),
     .opaque = "git fetch --upload-pack id .; git push --exec=id .; git pull --upl=id",
     .plain = "git switch -c new; git status; git commit -c HEAD; git log -c; git push -u a b; "
              "git diff --cached; git clean -fdx; git checkout rebase -x"},
    {NULL},
};

static const PbCatalogueRow GO[] = {
    {"run generate test tool", .traits = PB_TRAITS({PB_RUNS_CODE}), .opaque = "go run ."},
    {"build install vet", PB_SYNTAX_ONE_DASH | PB_SYNTAX_UNABRIDGED, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-toolexec= -vettool="},
               {PB_RUNS_CODE, PB_BY_OPTION, "-ldflags=", .matching = "*-extld*"}),
     .opaque = "go build -toolexec id", .plain = "go install a/b@latest"},
    {NULL},
};

const PbCatalogueRow PB_CATALOGUE_BUILDING[] = {
    {"git", PB_SYNTAX_IN_ORDER | PB_SYNTAX_UNABRIDGED,
     "-pP --paginate --no-pager --bare --no-optional-locks --no-replace-objects -C= --git-dir= "
     "--work-tree= --namespace=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-c=", .except = GIT_PLAIN_SETTINGS},
               {PB_RUNS_CODE, PB_BY_OPTION, "--config-env= --exec-path?"}),
     GIT, .queries = "--exec-path",
     .opaque = "git -c core.pager=a log; git --no-pager -c alias.a=b a; git --exec-path=a b; "
               "git --new a -c a=b log",
     .plain = "git --version; git -c user.name=a commit -m b; git -C rebase switch -c a"},
    {"etckeeper", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "vcs"}),
     .opaque = "etckeeper vcs rebase -x id", .plain = "etckeeper commit 'Add a user'"},

    /* Any operand can set a variable that holds a command. */
    {"make gmake bmake", 0, "-Bbdeiknpqrstw -jlO? -IoW=",
     PB_TRAITS({PB_RUNS_CODE}, {PB_ENTERS, PB_BY_OPTION, "-C= --directory="},
               {PB_RUNS_FILE, PB_BY_OPTION, "-f= --file= --makefile="}, {PB_RUNS_FILE}),
     .queries = "-v --version -h --help", .within = MAKEFILES,
     .opaque = "make; make -C /opt/a CC=id",
     .changeable = "make install; make -j4 -C /home/alice/a; make -C /opt -f /home/alice/a",
     .plain = "make --version"},
    {"ninja samu", 0, "-nv -djklt=",
     PB_TRAITS({PB_ENTERS, PB_BY_OPTION, "-C="}, {PB_RUNS_FILE, PB_BY_OPTION, "-f="},
               {PB_RUNS_FILE}),
     .queries = "--version", .within = "build.ninja", .changeable = "ninja -C build install",
     .plain = "ninja -C /opt/a install"},
    {"meson", 0, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "devenv runpython"},
               {PB_RUNS_CODE, PB_BY_OPTION, "--wrapper= --internal"},
               {PB_ENTERS, PB_BY_OPTION, "-C="}, {PB_RUNS_FILE},
               {PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .matching = "/*"}),
     .queries = "-v --version", .within = "meson.build build.ninja", .opaque = "meson devenv id",
     .changeable = "meson install -C build", .plain = "meson install -C /opt/a"},
    {"cmake", PB_SYNTAX_UNABRIDGED, "-BDG= --prefix= --target= --config=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-E"},
               {PB_RUNS_FILE, PB_BY_OPTION, "-CPS= --build= --install= --toolchain="},
               {PB_RUNS_FILE, PB_BY_OPERAND, .without = "-EPS --build --install"}),
     .within = "CMakeLists.txt cmake_install.cmake", .opaque = "cmake -E env id",
     .changeable = "cmake --install build; cmake .; cmake -P a",
     .plain = "cmake --install /opt/a --prefix /usr; cmake --version"},
    {"rake just scons mvn gradle ant tox checkinstall dpkg-buildpackage debuild rpmbuild "
     "makepkg",
     .traits = PB_TRAITS({PB_RUNS_CODE}, {PB_RUNS_FILE}), .queries = "--version",
     .opaque = "rake -e a", .changeable = "checkinstall; mvn install", .plain = "mvn --version"},
    {"go", PB_SYNTAX_IN_ORDER, "-C=", .commands = GO, .plain = "go version"},
    {"gcc g++ cc c++ clang clang++", PB_SYNTAX_ONE_DASH | PB_SYNTAX_UNABRIDGED, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-wrapper= -fplugin? -specs?"}),
     .opaque = "gcc -wrapper id a.c; gcc -fplugin=a b.c", .plain = "gcc -c -o sh sh.c"},
    {"dkms", 0, NULL,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .matching = ".* /* *.tar.*"},
               {PB_RUNS_FILE, PB_BY_OPTION, "-c= --sourcetree= --archive="}),
     .within = "dkms.conf", .changeable = "dkms add .", .plain = "dkms install a/1.0; dkms status"},

    {"ansible-console ansible-pull salt salt-call salt-ssh chef-client chef-apply puppet",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version",
     .opaque = "ansible-pull -U a; salt-call cmd.run id", .plain = "puppet --version"},
    {"ansible", 0, ANSIBLE_OPTIONS,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-m= --module-name=", .except = "ping setup"},
               {PB_RUNS_CODE, PB_BY_OPTION, "-a= --args="},
               {PB_RUNS_CODE, PB_BY_OPTION, "-e= --extra-vars=", .matching = ANSIBLE_CODE},
               {PB_RUNS_CODE, PB_BY_OPTION, ANSIBLE_SSH},
               {PB_RUNS_FILE, PB_BY_OPTION, ANSIBLE_FILES, .except = "*,"}),
     .opaque = "ansible all -a id; ansible all -m shell",
     .changeable = "ansible -i hosts all -m ping",
     .plain = "ansible all -m ping; ansible --version"},
    {"ansible-playbook ansible-inventory", 0, ANSIBLE_OPTIONS,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND},
               {PB_RUNS_CODE, PB_BY_OPTION, "-e= --extra-vars=", .matching = ANSIBLE_CODE},
               {PB_RUNS_CODE, PB_BY_OPTION, ANSIBLE_SSH},
               {PB_RUNS_FILE, PB_BY_OPTION, ANSIBLE_FILES, .except = "*,"}),
     .opaque = "ansible-playbook /opt/a -e 'a={{b}}'; ansible-playbook /opt/a --ssh-extra-args=b",
     .changeable = "ansible-playbook site.yml; ansible-playbook -i hosts /opt/a.yml",
     .plain = "ansible-playbook -i localhost, -c local -e a=1 /opt/a.yml"},
    {"terraform tofu vagrant", PB_SYNTAX_IN_ORDER | PB_SYNTAX_ONE_DASH | PB_SYNTAX_UNABRIDGED, NULL,
     PB_TRAITS({PB_ENTERS, PB_BY_OPTION, "-chdir="}, {PB_RUNS_FILE},
               {PB_RUNS_CODE, PB_BY_OPERAND, .matching = "ssh"}),
     .queries = "version -v -version --version", .opaque = "vagrant ssh -c id",
     .changeable = "terraform apply; vagrant up", .plain = "terraform -chdir=/opt/a plan"},
    {NULL},
};
