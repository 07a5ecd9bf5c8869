/* The catalogue: shells, interpreters, editors, and the clients of databases. */
#include "plan/bound/catalogue-row.h"

#define INTERPRETER (PB_SYNTAX_IN_ORDER | PB_SYNTAX_CLOSED | PB_SYNTAX_UNABRIDGED)
#define MODULES "pip venv ensurepip json.tool"

static const PbTrait SHELL[] = {
    {PB_RUNS_CODE},
    {PB_RUNS_FILE, PB_BY_OPERAND, .without = "-cs", .except = "+*"},
    {PB_CLASS_NONE},
};

const PbCatalogueRow PB_CATALOGUE_LANGUAGES[] = {
    {"sh ash dash hush ksh mksh lksh oksh posh yash", PB_SYNTAX_IN_ORDER,
     "-aefilmnpuvxCE -o=", SHELL, .inline_code = "-c",
     .opaque = "sh; sh /opt/a; dash -c a; sh --version", .changeable = "sh install.sh"},
    {"bash rbash zsh", PB_SYNTAX_IN_ORDER,
     "-aefhiklmnprtuvxBCEHPT -o= --login --noprofile --norc --posix", SHELL, .queries = "--version",
     .inline_code = "-c",
     .opaque = "/bin/bash /opt/a; bash-5.2 -c a; zsh5; bash-static; bash -c a --version",
     .changeable = "bash -euo pipefail /home/alice/a", .plain = "bash --version"},
    {"csh tcsh fish nu pwsh elvish xonsh", .traits = PB_TRAITS({PB_RUNS_CODE}), .inline_code = "-c",
     .opaque = "fish -c a; tcsh"},

    {"python pypy", INTERPRETER, "-bBEOqsSuv",
     /* A module is looked for in the working directory first. */
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND, .without = "-m"}, {PB_RUNS_CODE, PB_BY_NO_OPERAND},
               {PB_RUNS_FILE, PB_ALWAYS, .with = "-m", .without = "-IP"},
               {PB_RUNS_CODE, PB_BY_OPERAND, .with = "-m", .except = MODULES},
               {PB_ACTS_AS, PB_BY_OPERAND, .with = "-m", .matching = MODULES}),
     .queries = "-V -VV --version -h --help", .inline_code = "-c", .within = "__main__.py",
     .opaque = "python3; python3.11 -c a; python3 -u -c a; python3 -uc a; python3 -; python3 -u; "
               "python3 -i /opt/a.py; python3 /dev/stdin; python3 ../../dev/fd/0; "
               "python3 -m timeit a; python3 -mpdb; python3 -I -m pip --python a list",
     .changeable = "python3 x.py; python3 -u /home/alice/x.py; python3 ''; python3 -m pip list; "
                   "python3 -Im pip install .",
     .plain = "python3 /opt/dev/x.py; python3 /opt/a.py -c b; python3 --version; python3 -V; "
              "python3 -I -m pip install requests; python3 -Im venv /opt/a"},
    {"perl", INTERPRETER, "-tTwWX",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND}, {PB_RUNS_CODE, PB_BY_NO_OPERAND}),
     .queries = "-v -V --version -h --help", .inline_code = "-e",
     .opaque = "perl; perl -we a; perl -v -e a; perl -pi -e s/a/b/ c; perl -Ma /opt/b; "
               "perl /proc/self/fd/0; perl5.36-x86_64-linux-gnu -e a",
     .changeable = "perl -w a.pl", .plain = "perl -w /opt/a.pl -e; perl -v"},
    {"ruby node nodejs ts-node", INTERPRETER, "-w",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND}, {PB_RUNS_CODE, PB_BY_NO_OPERAND},
               {PB_RUNS_CODE, PB_BY_OPERAND, .matching = "inspect"}),
     .queries = "-v --version -h --help", .inline_code = "-e", .within = "package.json index.js",
     .opaque = "ruby -w; ruby -ra /opt/b; node --eval=a; node -p a; node inspect /opt/a",
     .changeable = "node a.js; ruby a.rb; node .", .plain = "node /opt/a.js; node -v; ruby -v"},
    {"php", INTERPRETER, "-nq",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPTION, "-f="}, {PB_RUNS_FILE, PB_BY_OPERAND, .without = "-fl"},
               {PB_RUNS_CODE, PB_BY_NO_OPERAND, .without = "-f"}),
     .queries = "-v --version -h --help -m -i --ini",
     .opaque = "php; php -r a; php -d a=b /opt/c; php -S a", .changeable = "php artisan; php -f a",
     .plain = "php -m; php8.2 -l a.php; php /opt/occ status; php -f /opt/a b"},
    {"lua luajit Rscript julia guile", INTERPRETER, NULL,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND}, {PB_RUNS_CODE, PB_BY_NO_OPERAND}),
     .queries = "--version --help", .opaque = "lua -e a; lua5.4; Rscript -e a",
     .changeable = "lua a.lua", .plain = "lua /opt/a.lua; julia --version"},
    {"tclsh wish", INTERPRETER, NULL,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND}, {PB_RUNS_CODE, PB_BY_NO_OPERAND}),
     .opaque = "tclsh; tclsh --version", .changeable = "tclsh a", .plain = "tclsh8.6 /opt/a"},
    {"deno bun", PB_SYNTAX_UNABRIDGED, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-ep= --eval= --print= -"},
               {PB_RUNS_CODE, PB_BY_OPERAND, .matching = "eval repl exec x"},
               {PB_RUNS_CODE, PB_BY_NO_OPERAND}, {PB_RUNS_CODE, PB_BY_OPERAND, .matching = "*:*"},
               {PB_RUNS_CODE, PB_BY_OPERAND, .skip = 1, .matching = "*:*"},
               {PB_RUNS_FILE, PB_BY_OPERAND, .matching = "*/* *.*"},
               {PB_RUNS_FILE, PB_BY_OPERAND, .skip = 1, .matching = "*/* *.*"}),
     .queries = "-v -V --version -h --help",
     .opaque = "deno eval a; bun -e a; deno run -; deno; deno run data:,a",
     .changeable = "deno run a.ts; bun a.ts", .plain = "deno run /opt/a.ts; bun --version"},
    {"java", PB_SYNTAX_IN_ORDER | PB_SYNTAX_ONE_DASH | PB_SYNTAX_UNABRIDGED, "-server",
     PB_TRAITS(
         {PB_RUNS_FILE, PB_BY_OPTION, "-jar= -cp= -classpath= -class-path= -p= -module-path="},
         {PB_RUNS_CODE, PB_BY_OPTION, "-cp -classpath -class-path -p -module-path",
          .matching = "*:*"},
         {PB_RUNS_FILE, PB_BY_OPERAND, .matching = "*.java"},
         {PB_RUNS_CODE, PB_BY_OPERAND, .matching = "@*"}),
     .opaque = "java @a; java -cp /opt/a:b C", .changeable = "java -Xmx1g -jar a.jar; java A.java",
     .plain = "java -version; java -jar /opt/a.jar b"},
    {"dotnet mono pytest", 0, NULL,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .matching = ". *.dll *.exe *.py"}),
     .changeable = "dotnet a.dll; pytest .", .plain = "dotnet --info; mono /opt/a.exe"},
    /* They take their settings and the module that they serve from a directory. */
    {"gunicorn uvicorn", 0, NULL,
     PB_TRAITS({PB_RUNS_FILE},
               {PB_RUNS_FILE, PB_BY_OPTION, "-c= --config= --chdir= --app-dir= --pythonpath="},
               {PB_RUNS_CODE, PB_BY_OPTION, "--pythonpath", .matching = "*,*"}),
     .queries = "--version --help", .opaque = "gunicorn --pythonpath /opt/a,b c:d",
     .changeable = "gunicorn -b :80 a:b; uvicorn --app-dir /home/alice a:b",
     .plain = "uvicorn --version"},
    {"irb ipython R jshell groovy erl iex ghci sbcl racket octave gnuplot dc m4",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version", .opaque = "irb; dc -e '!id'",
     .plain = "R --version"},

    {"sed gsed", PB_SYNTAX_CLOSED,
     "-bEnrsuz --binary --debug --follow-symlinks --null-data --posix --quiet --regexp-extended "
     "--sandbox "
     "--separate --silent --unbuffered --zero-terminated -i? --in-place? -l= --line-length=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-e= --expression=", .language = PB_LANGUAGE_SED},
               {PB_RUNS_CODE, PB_BY_OPERAND, .without = "-ef --expression --file",
                .language = PB_LANGUAGE_SED},
               /* A file can end the text that one expression began, and the next is commands. */
               {PB_RUNS_CODE, PB_BY_OPTION, "-e --expression", .with = "-f --file"},
               {PB_RUNS_FILE, PB_BY_OPTION, "-f= --file="}),
     .queries = "--version --help",
     .opaque = "sed -n '1e id' F; sed e; sed s/a/id/e F; sed -ne p -e '$!{s,a,b,gep}' F; "
               "sed F --expr='/a/,+2 e id'; sed -f - F; sed -i ':a;e id' F; sed 's/[/]/a/e' F; "
               "sed -e e --sandbox; sed -e 'a\\' -f /dev/null -e e",
     .changeable = "sed -f a.sed /etc/a",
     .plain = "sed -i s/e/e/g e; sed -ie /^e/d e; sed -n '/error/,$p' F; sed -E 's|a(.)|\\1;e|' F; "
              "sed -i '$a export A=1;e' F; sed -e '1i\\' -e 'echo' F; sed y/e/E/ F; "
              "sed ':e;N;$!be;s/\\n/ /g' F; sed -i.bak -e 1d e"},
    {"awk gawk mawk nawk original-awk", INTERPRETER, "-Fv= --field-separator= --assign=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .without = "-f --file", .language = PB_LANGUAGE_AWK},
               {PB_RUNS_CODE, PB_BY_OPTION, "-f= --file="},
               {PB_RUNS_FILE, PB_BY_OPTION, "-f --file"}),
     .queries = "-V --version --help",
     .opaque = "awk 'BEGIN{system(\"id\")}'; awk '{print|\"sh\"}'; awk '{\"id\"|getline}'; "
               "awk '{print \";\" >\"/etc/a\"}'; awk '{print /\"/ | \"sh\"}'; gawk '@load \"a\"'; "
               "gawk -e 1; gawk -l a 1; awk -f /opt/a; mawk -W exec a",
     .changeable = "awk -f a.awk",
     .plain = "awk 1; awk -F: '$3>=1000{print $1}' /etc/passwd; awk '/systemd|cron/{print $2}'; "
              "awk -v n=1 '{print $1 \"|\" $2} $1>n||$2{s++}'; awk '{s+=$1} END{print s/NR}'"},

    /* Without a terminal, these take their commands from their input. */
    {"ed red ex vi view vim vimdiff rvim vim.basic vim.tiny vim.nox vim.gtk3 nvim nvi emacs "
     "emacs-nox emacsclient editor sensible-editor vipw vigr",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version",
     .opaque = "vi a; ed a; vim -c '!id'; emacs --batch --eval a; vipw", .plain = "vim --version"},
    {"visudo", 0, "-qs --quiet --strict -f= --file=",
     PB_TRAITS({PB_RUNS_CODE, .without = "-cV --check --version"}), .opaque = "visudo; visudo -f c",
     .plain = "visudo -c; visudo -cf /etc/sudoers.d/a"},
    {"less more pager zless", 0, "-bhjpPtxyzD=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_EVERY_OPERAND, .matching = "+*",
                .except = "+F +G +g +1* +2* +3* +4* +5* +6* +7* +8* +9*"},
               {PB_RUNS_CODE, PB_BY_EVERY_OPERAND, .matching = "*!* *|*"},
               {PB_RUNS_CODE, PB_BY_OPTION,
                "-k= --lesskey-file= --lesskey-src= --lesskey-content= --cmd="}),
     .opaque = "less '+!id' a; less -k a b; less '+1!id' a", .plain = "less -RS +G a; more a"},
    {"man", 0, "-LMSsem=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-PC= --pager= --config-file= -H? --html?"}),
     .opaque = "man -P id man; man -Hid man; man --pag=id man", .plain = "man 5 passwd; man -k a"},

    {"psql", 0,
     "-01aAbeEHnqsStwWxXz --csv --no-align --no-password --no-psqlrc --quiet --tuples-only "
     "--single-transaction -dFhLpPRTUv= --dbname= --host= --port= --username= --set= --variable=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-c= --command=", .language = PB_LANGUAGE_PSQL},
               {PB_RUNS_FILE, PB_BY_OPTION, "-f= --file="},
               {PB_RUNS_CODE, PB_BY_OPTION, "-o= --output=", .matching = "|*"},
               {PB_RUNS_CODE, .without = "-cflV --command --file --list --version --help"}),
     .opaque = "psql; psql db; psql -c '\\! id'; psql -tAc '\\o |id'; psql -f -; "
               "psql -c 'select 1' -c '\\i a'; psql -c '\\d `id`'; psql -o '|id' -l; "
               "psql -c \"copy t to program 'id'\"; psql -c 'DO $$ a $$'; "
               "psql -c \"alter system set archive_command='id'\"",
     .changeable = "psql -d db -f a.sql",
     .plain = "psql -l; psql -c 'select 1'; psql db -Atc '\\dt+ public.*'; psql -c '\\du'; "
              "psql -c 'create database a'; psql -c 'insert into t values (1) on conflict do "
              "nothing'; psql -f /opt/a.sql; psql --version"},
    {"mysql mariadb", 0, "-ABEfHNnrstvX --batch --silent -p? --password? -DhPSu= --user= --host=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION,
                "-e= --execute= --init-command=", .language = PB_LANGUAGE_MYSQL},
               {PB_RUNS_CODE, PB_BY_OPTION, "--pager? --plugin-dir= --delimiter="},
               {PB_RUNS_CODE, .without = "-eV --execute --version --help"}),
     .opaque = "mysql; mysql -psecret db; mysql -e '\\! id'; mariadb -e 'select 1;system id'; "
               "mysql -e 'source a'; mysql --pager=id -e 'select 1'",
     .plain = "mysql -e 'show databases'; mysql -uroot -pe -NBe 'select * from system\\G'"},
    {"sqlite3 sqlite", PB_SYNTAX_ONE_DASH | PB_SYNTAX_CLOSED | PB_SYNTAX_UNABRIDGED,
     "-ascii -bail -batch -box -column -csv -echo -header -noheader -html -json -line -list "
     "-markdown -quote -readonly -safe -table -tabs -newline= -nullvalue= -separator=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_EVERY_OPERAND, .skip = 1, .language = PB_LANGUAGE_SQLITE},
               {PB_RUNS_CODE, PB_BY_OPTION, "-cmd=", .language = PB_LANGUAGE_SQLITE},
               {PB_RUNS_FILE, PB_BY_OPTION, "-init="}, {PB_RUNS_CODE, PB_BY_NO_OPERAND, .skip = 1}),
     .queries = "-version --version -help --help",
     .opaque = "sqlite3 :memory: '.shell id'; sqlite3 a .tables '.sh id'; sqlite3 a; "
               "sqlite3 --cmd '.once |id' a 'select 1'; sqlite3 a 'select load_extension(1)'; "
               "sqlite3 a \"select edit('','id')\"",
     .changeable = "sqlite3 -init a b .tables",
     .plain = "sqlite3 ./a.db .tables; sqlite3 -header a 'select edit from t'; sqlite3 -version"},
    {"mongo mongosh", .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version",
     .opaque = "mongosh --eval a", .plain = "mongosh --version"},
    {"redis-cli valkey-cli", PB_SYNTAX_IN_ORDER, "-ahnpsu=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "eval eval_ro function module script"},
               {PB_RUNS_CODE, PB_BY_OPTION, "--eval="}),
     .opaque = "redis-cli -n 1 EVAL a 0", .plain = "redis-cli ping; redis-cli get eval"},
    {NULL},
};
