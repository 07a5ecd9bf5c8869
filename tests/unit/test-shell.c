/* What the shell compiler makes of a script, and what it refuses. */
#include "agent-client/shell/syntax/refusals.h"
#include "plan/language/bounds.h"
#include "shell-world.h"

#include <string.h>

static void test_opaque_cases(gconstpointer cases)
{
    PbShellOptions options = pbt_shell_options();

    options.allow_opaque = TRUE;
    pbt_shell_check(cases, &options);
}

static const PbtShellCase words[] = {
    {"a 'b c' \"d\\\"\\e\" f\\ g '' # h", "a 'b c' 'd\"\\e' 'f g' ''"},
    {"a b\\\nc \\\n d#e", "a bc 'd#e'"},
    {"a $'x\\ty\\x41\\101'", "a $'x\\tyAA'"},
    {"a $TWO \"$TWO\" x${TWO}y $EMPTY \"$EMPTY\"", "a a b 'a  b' xa by ''"},
    {"a ${NONE:-d} ${EMPTY-d} ${EMPTY:-d} $ a$", "a d d '$' 'a$'"},
    {"a ~ ~/x ~root '~' x~ P=~/y --p=~/y",
     "a /home/alice /home/alice/x /root '~' 'x~' P=/home/alice/y '--p=~/y'"},
    {"a {} {x} '{x,y}' [", "a '{}' '{x}' '{x,y}' '['"},
    {"a *.txt '*'.txt .h* */ none*", "a a.txt b.txt '*.txt' .hidden.txt bin/ link/ 'none*'"},
    {"echo; a ?.txt", "each(print \n, a a.txt b.txt)"},
    {NULL},
};

static const PbtShellCase order[] = {
    {"a; b\nc", "each(a, b, c)"},
    {"a && b && c || d", "alt(seq(a, b, c), d)"},
    {"a || b && c", "seq(alt(a, b), c)"},
    {"a | b |& c", "pipe last(a, redirect stderr stdout(b), c)"},
    {"a && { b; c; } && (d; e)", "seq(a, each(b, c), each(d, e))"},
    {"a; X=1", "each(a, status 0)"},
    {"set -euo pipefail\na | b\nc || d\ne", "seq(pipe(a, b), alt(c, d), e)"},
    {"set -e; a && b; c", "seq(if(a, b), c)"},
    {"set -e; { a; b; } || c", "alt(each(a, b), c)"},
    {"set -e; a; set +e; b; c", "seq(a, each(b, c))"},
    {"a || exit; b", "seq(a, b)"},
    {"a || { b; exit 1; }; c", "each(alt(a, each(b, exit 1)), c)"},
    {"a; exit 0; b", "each(a, exit 0)"},
    {"a; trap 'b' EXIT; c; d", "each(a, finally(each(c, d), each(b, status 0)))"},
    {"set -e; trap 'b $D' EXIT; D=x; c", "finally(c, alt(b x, exit))"},
    {NULL},
};

static const PbtShellCase redirections[] = {
    {"a >f 2>&1", "redirect stdout file f(redirect stderr stdout(a))"},
    {"a 2>&1 >>/f", "redirect stderr stdout(redirect stdout file /f append(a))"},
    {"a &>/dev/null </dev/null", "redirect both dev-null(with-stdin-from (a))"},
    {"a >&2; b >/dev/stderr", "each(redirect stdout stderr(a), redirect stdout stderr(b))"},
    {"a <f", "with-stdin-from f(a)"},
    {">/f", "redirect stdout file /f(print )"},
    {"a <<<\"$USER x\"", "with-stdin-from alice x\n(a)"},
    {"a <<E | b\n$USER \\$ \"\\\"\nE", "pipe last(with-stdin-from alice $ \"\\\"\n(a), b)"},
    {"a <<'E'\n$USER\\\nE\nb", "each(with-stdin-from $USER\\\n(a), b)"},
    {"a <<-E\n\t\tx\n\tE", "with-stdin-from x\n(a)"},
    {"a >link/../f", "redirect stdout file /f(a)"},
    {NULL},
};

static const PbtShellCase state[] = {
    {"cd /tmp && a >f", "chdir /tmp(redirect stdout file f(a))"},
    {"(cd /tmp; a); b", "each(chdir /tmp(a), b)"},
    {"cd /tmp || exit 1; a $PWD", "chdir /tmp(a /tmp)"},
    {"mkdir d && cd d && a",
     "seq(mkdir d, redirect stdout dev-null(stat /home/alice/d/.), chdir /home/alice/d(a))"},
    {"cd link; pwd", "print /home/alice/link\n"},
    {"X=1; a $X", "a 1"},
    {"X=1 a $TWO; b", "each(env X=1 a a b, b)"},
    {"export X=$TWO LANG=C; a", "setenv LANG C(env 'X=a  b' a)"},
    {"TOKEN=new; a", "env TOKEN=new a"},
    {"TZ=/etc/x a", "env TZ=/etc/x a"},
    {"ls", "/usr/bin/ls"},
    {"PATH=~/bin:$PATH; mine", "setenv PATH /home/alice/bin:/usr/bin(/home/alice/bin/mine)"},
    {"a; PATH=/opt/x:$PATH ls", "each(a, setenv PATH /opt/x:/usr/bin(env ls))"},
    {"command -v ls", "print /usr/bin/ls\n"},
    {"sudo a; command -v ls", "each(run-as root(a), setenv PATH /usr/bin(/usr/bin/which ls))"},
    {NULL},
};

/* tests/system/test-builtins.c holds the results against bash's. */
static const PbtShellCase builtins[] = {
    {"echo -n a b", "print a b"},
    {"echo --help", "print --help\n"},
    {"printf '%5s %d\\n' a 1", "print     a 1\n"},
    {"printf '%.1f%%' 2.25", "print 2.2%"},
    {"printf 'a\\0b'", "each(print a, printf '\\000', print b)"},
    {"LANG=de_DE.UTF-8 printf %f 1", "!cannot be compiled"},
    {"[ -r a -a 1 -lt 2 ]", "test -r a"},
    {"[ -f -f ]", "test -f ./-f"},
    {"[ = = x -o -d a ]", "test -d a"},
    {"a; [ 1 -lt x ]", "each(a, print stderr [: integer expression expected\n, status 2)"},
    {"true; : x; false || a", "a"},
    {NULL},
};

static const PbtShellCase sudo[] = {
    {"sudo a | b >f", "pipe last(run-as root(a), redirect stdout file f(b))"},
    {"sudo a >/f", "redirect stdout file /f(run-as root(a))"},
    {"sudo bash -c 'a >/f'", "run-as root(redirect stdout file /f(a))"},
    {"sudo -H -upostgres -- a", "run-as user postgres(a)"},
    {"cd /tmp; sudo --user=postgres a", "chdir /tmp(run-as user postgres(a))"},
    {"sudo -iu postgres a", "run-as user postgres(chdir /var/lib/postgresql(a))"},
    {"sudo DEBIAN_FRONTEND=noninteractive X=1 ls",
     "run-as root(setenv DEBIAN_FRONTEND noninteractive(env X=1 ls))"},
    {"X=1 LC_ALL=C sudo a", "run-as root(setenv LC_ALL C(a))"},
    {"X=1 sudo -EH a", "run-as root(env 'TWO=a  b' EMPTY= X=1 a)"},
    {"sudo --preserve-env=TOKEN a", "run-as root(env TOKEN=secret a)"},
    {"sudo a ~ $USER", "run-as root(a /home/alice alice)"},
    {"sudo bash -lc 'a ~ $USER $SUDO_USER'", "run-as root(a /root root alice)"},
    {"sudo sh -ec \"a; bash -c 'b; c'\"", "run-as root(seq(a, each(b, c)))"},
    {"X=1; export Y=2; bash -c 'a ${X-none} $Y $1' _ z", "env Y=2 a none 2 z"},
    {"bash script.sh", "/usr/bin/bash script.sh"},
    {"sudo -n a", "unasked run-as root(a)"},
    {"sudo -n true && sudo -v && a", "seq(run-as root(true), a)"},
    {NULL},
};

static const PbtShellCase refusals[] = {
    {"echo <(date)", "!column 6: process substitution <(…) cannot be compiled: use a pipe"},
    {"a\n  b `c $-`", "!line 2, column 8: the shell's own $-"},
    {"é; echo $!", "!column 9: the process id $!"},
    {"sleep 9 &", "!column 9: a background command (&) cannot be compiled: drop the & and run the "
                  "job with --detach"},
    {"sudo bash -c 'a; b $$'", "!column 20: the process id $$"},
    {"bash -c \"a \\$\\$\"", "!column 1, in that command's script at column 3"},
    {"eval a", "!--allow-opaque"},
    {"a $NONE", "!column 3: the unset variable $NONE"},
    {"sudo bash -c 'a $TOKEN'", "!sudo drops the caller's variables"},
    {"a $PPID", "!the shell's own $PPID"},
    {"UID=1 a", "!setting UID"},
    {"TIMEFORMAT=%R; time a", "!time with $TIMEFORMAT"},
    {"X=1; a && export X; b", "!the value of $X here"},
    {"a && set -e; b; c", "!the effect of `set` here"},
    {"a $USER{x,y}", "!brace expansion"},
    {"a {x,${USER:-{y,z}}}", "!brace expansion"},
    {"a $((1/0))", "!arithmetic"},
    {"a ${USER@Q}", "!this form of ${…}"},
    {"a <(b)", "!process substitution"},
    {"a 3>f", "!file descriptors"},
    {"a >/dev/tcp/x/1", "!file descriptors"},
    {"a >$TWO", "!exactly one name"},
    {"a >missing/../f", "!cannot be seen yet"},
    {"f() { a; f; }; f", "!calls itself"},
    {"X[2]=a", "!this use of an array"},
    {"trap a INT; b", "!this trap"},
    {"printf %q 'x y'", "!this use of `printf`"},
    {"sh -c 'echo -e x'", "!this use of `echo`"},
    {"sh -c 'a &>f'", "!sh is not always bash"},
    {"nginx -t", "!write \"/usr/sbin/nginx"},
    {"echo pw | sudo -S a", "!column 11: the broker takes no password"},

    {"sudo -u '#0' a", "!not a number"},
    {"sudo -i", "!no terminal"},
    {"a 'b", "!column 3: this quote is never closed"},
    {"a &&", "!expected a command"},
    {"a; ; b", "!column 4: syntax error"},
    {"a <<E\nx", "!never ends"},
    {"a $'\\xff'", "!not UTF-8"},
    {" # nothing", "!empty"},
    {NULL},
};

/* $- is what does not compile here. */
static const PbtShellCase opaque[] = {
    {"sudo a && b $- | d", "seq(run-as root(a), pipe last(setenv PATH /usr/bin(system bash b $-), "
                           "setenv PATH /usr/bin(env d)))"},
    {"sudo bash -c 'a; for i in 1; do b $i $-; done; c'",
     "run-as root(each(a, system bash for i in 1; do b $i $-; done, c))"},
    {"sudo sh -c 'x=$-; b; c $x; d'", "run-as root(each(system sh x=$-; b; c $x, d))"},
    {"sudo sh -c 'a; x=$(b); c $x $-; d'", "run-as root(each(a, system sh x=$(b); c $x $-, d))"},
    {"sudo sh -c 'a; f() { b; }; f $-; c'", "run-as root(each(a, system sh f() { b; }; f $-; c))"},
    {"sudo sh -c 'a; b; echo $? $-; c'", "run-as root(each(a, system sh b; echo $? $-, c))"},
    {"sudo bash -c 'if a; then b; elif [[ $- ]]; then c $-; fi'",
     "run-as root(if(a, b, if(system bash [[ $- ]], system bash c $-)))"},
    {"sudo sh -c 'a; . ./f; b; c'", "run-as root(each(a, system sh . ./f; b; c))"},
    {"sudo bash -c 'TIMEFORMAT=%R; time a'", "run-as root(system bash TIMEFORMAT='%R'; time a)"},
    {"sudo sh -c 'a & b'", "run-as root(each(allow-background(system sh a &), b))"},
    {"sudo sh -c 'a & b; wait; c'",
     "run-as root(each(allow-background(system sh a & b; wait), c))"},
    {"sudo sh -ec 'X=1; cd /tmp; a $- $X; c'",
     "run-as root(chdir /tmp(seq(system sh X='1'; set -e; a $- $X, c)))"},
    {"sudo sh -c 'a <<E && b\n$-\nE'", "run-as root(seq(system sh a <<E\n$-\nE, b))"},
    {"sudo sh -c 'a $- $1' _ x", "run-as root(sh -c 'a $- $1' _ x)"},
    {"sudo a $-", "!a step has one identity"},
    {"for i in 1; do sudo a; b $-; done", "!a step has one identity"},
    {"a 'b", "!never closed"},
    {NULL},
};

static const PbtShellCase exits[] = {
    {"exit 3", "each(print , status 3)"},
    {"a || exit 1; b", "each(alt(a, exit 1), b)"},
    {"a && exit 0; b", "each(seq(a, exit 0), b)"},
    {"a && exit; b", "each(seq(a, exit 0), b)"},
    {"a; exit; b", "each(a, exit)"},
    {"a || { b; exit; }; c", "each(alt(a, each(b, exit)), c)"},
    {"a || { X=1; exit; }; c", "each(alt(a, exit 0), c)"},
    {"(a || exit 2; b); c", "each(block(each(alt(a, exit 2), b)), c)"},
    {"sudo sh -c 'exit 3'", "run-as root(each(true, status 3))"},
    {"{ a || exit; b; } >/f; c",
     "each(redirect stdout file /f(alt(seq(a, each(b, status 0)), exit)), c)"},
    {"trap 'exit 4' EXIT; a", "finally(a, exit 4)"},
    {"trap 'a; exit' EXIT; b", "finally(b, each(let status {status}, a, exit ${status}))"},
    {"a || exit $?; b", "each(alt(a, exit), b)"},
    {"a || exit; b; c || exit; d || exit; e; f || exit; g; h || exit; i",
     "each(alt(a, exit), b, alt(seq(c, d), exit), e, seq(f, each(g, seq(h, i))))"},
    {NULL},
};

static const PbtShellCase masks[] = {
    {"umask 077; a >f; sudo b", "umask 077(each(redirect stdout file f(a), run-as root(b)))"},
    {"(umask go=; a); b", "each(umask 077(a), b)"},
    {"umask; umask u-x,g+w; umask; umask -S",
     "each(print 0022\n, print 0102\n, print u=rw,g=rwx,o=rx\n)"},
    {"umask 0; sudo sh -c umask", "run-as root(each(true, print 0022\n))"},
    {"sudo sh -c 'umask 002; a'", "!must include 022"},
    {"a && umask 077; b", "!the umask here"},
    {"umask 8", "!this use of `umask`"},
    {NULL},
};

static const PbtShellCase line_ends[] = {
    {"#!/bin/bash\r\nset -e\r\na \\\r\n x\r\nb\r\n", "seq(a x, b)"},
    {"\xEF\xBB\xBF"
     "set -e\r\na <<E\r\nx\r\nE\r",
     "with-stdin-from x\n(a)"},
    {"a <<<'x\r\ny'", "with-stdin-from x\r\ny\n(a)"},
    {"a\nset -e\r\nb\n", "!line 2, column 7: a shell takes this carriage return"},
    {"#!/bin/bash\rset -e\ra\r", "!not CRLF or CR"},
    {"a\nbash -c 'set -e\r\nb'", "!line 2, column 16: a shell takes this carriage return"},
    {NULL},
};

static const PbtShellCase handover[] = {
    {"set -u; a \"$B\"; b", "seq(system bash set -u; a \"$B\"\ntrue, b)"},
    {"set -u; a \"$B\" || b; c", "seq(system bash set -u; a \"$B\" || b\ntrue, c)"},
    {"set -u; (a $B; b); c", "each(seq(system bash set -u; ( a $B\ntrue\n), b), c)"},
    {"a $((1/0)); b\nc", "seq(system bash a $((1/0)); b\ntrue, c)"},
    {"a $((1/0)); b", "seq(system bash a $((1/0)); true, b)"},
    {"set -E; trap a ERR; b", "system bash set -E; trap a ERR; b"},
    {"v=w; w=1; a ${!v} $-", "system bash v='w'; w='1'; a ${!v} $-"},
    {"v=TOKEN; a ${!v} $-", "system bash v='TOKEN'; export TOKEN='secret'; a ${!v} $-"},
    {"v=x; x=$(a); b ${!v} $-", "system bash v='x'; x=$(a); b ${!v} $-"},
    {"cd /tmp; a $(cd -) $-", "chdir /tmp(system bash export OLDPWD='/home/alice'; a $(cd -) $-)"},
    {"cd link; a $(pwd) $-", "chdir /tmp(system bash [ '/home/alice/link' -ef . ] && cd "
                             "'/home/alice/link'; unset OLDPWD; a $(pwd) $-)"},
    {"umask 077; a $-", "umask 077(system bash a $-)"},
    {"a; b; (c $? $-)", "each(a, system bash b; (c $? $-))"},
    {"a; b $SECONDS $-", "system bash a; b $SECONDS $-"},
    {"IFS=:; set -f; a $-", "system bash IFS=':'; set -f; a $-"},
    {"PGPASSWORD=x; export PGPASSWORD; a $-", "setenv PGPASSWORD x(system bash a $-)"},
    {"a $(b $$); c", "system bash a $(b $$); c"},
    {"a && umask 077; b", "system bash a && umask 077; b"},
    {"set -e; { cd bin; a; } <f; b", "system bash set -e; { cd bin; a; } <f; b"},
    {"a; b $(a) $-", "each(a, system bash hash -p '/usr/bin/a' -- 'a'; b $(a) $-)"},
    {NULL},
};

static void test_a_part_gets_the_shells_state(void)
{
    PbShellOptions options = pbt_shell_options();
    static const char *const environment[] = {"TOKEN=secret", "PATH=" PB_DEFAULT_PATH, NULL};

    options.allow_opaque = TRUE;
    options.environment = environment;
    pbt_shell_check(handover, &options);
}

static void check_repeated(const char *line, guint count, const char *expected)
{
    const PbShellOptions options = pbt_shell_options();
    g_autoptr(GString) script = g_string_new(NULL);
    g_autofree char *found = NULL;

    for (guint i = 0; i < count; i++)
        g_string_append(script, line);
    g_string_append(script, "a");
    found = pbt_shell_abbreviate(script->str, &options);
    if (!g_pattern_match_simple(expected, found))
        g_error("%u times %s gives %.200s", count, line, found);
}

static void test_the_brokers_limits_name_a_line(void)
{
    const PbShellOptions options = pbt_shell_options();
    static const PbtShellCase cases[] = {
        {"a\nsudo -u nobody-yet a", "!line 2, column 1: there is no account \"nobody-yet\""},
        {"\n\nsudo none", "!line 3, column 1: there is no program \"none\""},
        {"\n./none || exit 2", "!line 2, column 1: there is no program"},
        {"none; a", "each(none, a)"},
        {NULL},
    };

    pbt_shell_check(cases, &options);
    check_repeated("id || exit 1\nid\n", 200, "each(*");
    check_repeated("id || exit\nid\n", 200, "each(*");
    check_repeated("set -e; id; set +e; id\n", 200, "each(*");
    check_repeated("cd /tmp || exit; id; cd ..; id\n", 100, "chdir *");
    check_repeated("mkdir -p /tmp/d; cd /tmp/d; touch f; mv f g\n", 100, "each(*");
    check_repeated("id\n", 1100, "!line 1019, column 1: here the plan would grow past*");
    check_repeated("a &&\nb ||\n", 20, "!line 1, column 1: this command would be more than*");
}

static void test_a_sandbox_has_its_own_files_and_variables(void)
{
    static const PbtShellCase cases[] = {
        {"ls ~ >f", "redirect stdout file f(ls /workspace)"},
        {"a $TOKEN", "!unset variable"},
        {"a * $(id -u)", "each(glob files {wild '*'}, capture id(id -u), glob words {split ${id}}, "
                         "a ${files} ${words})"},
        {"a >/tmp/f", "!name a file beneath /workspace"},
        {"cd d && mv ../d ../e && a", "!a plan would have to enter it again"},
        {"sudo a", "!no sudo in a sandbox"},
        {NULL},
    };
    PbShellOptions options = pbt_shell_options();

    options.sandboxed = TRUE;
    options.cwd = "/workspace";
    pbt_shell_check(cases, &options);
}

static void test_a_script_cannot_exhaust_the_compiler(void)
{
    static const char *const scripts[] = {
        "a {1..999999999}",
        "f() { f; f; f; }; f",
        "x=x; a $((x))",
        "printf %9999s {1..9999}{1..9}",
        "f() { a;a;a;a; }; g() { f;f;f;f; }; h() { g;g;g;g; }; i() { h;h;h;h; }; i;i;i;i;i",

    };
    static const char *const pieces[] = {"(",     "{ ",          "$(",
                                         "${",    "\"$(",        "a;",
                                         "sudo ", "$USER",       "X=$TWO$TWO; TWO=$X$X$X$X;",
                                         "X=1 ",  ">f ",         "{a,b}",
                                         "$((",   "if a; then ", "[[ ( ",
                                         "! "};
    const PbShellOptions options = pbt_shell_options();

    for (gsize i = 0; i < G_N_ELEMENTS(pieces); i++) {
        g_autoptr(GString) script = g_string_new(NULL);
        g_autofree char *found = NULL;

        for (guint count = 0;
             count < (strchr(pieces[i], '=') && strchr(pieces[i], ';') ? 100 : 100000); count++)
            g_string_append(script, pieces[i]);
        found = pbt_shell_abbreviate(script->str, &options);
        g_assert_cmpint(*found, ==, '!');
    }
    for (gsize i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_autofree char *found = pbt_shell_abbreviate(scripts[i], &options);

        g_assert_cmpint(*found, ==, '!');
    }
}

static void test_every_refusal_has_a_row(void)
{
    for (PbRefusal refusal = PB_REFUSAL_NONE + 1; refusal < PB_REFUSAL_COUNT; refusal++) {
        g_autofree char *message = pb_refusal_describe(refusal, "X", PB_AUDIENCE_COMMAND_LINE);
        g_autofree char *for_tool = pb_refusal_describe(refusal, "X", PB_AUDIENCE_TOOL);

        g_assert_true(g_pattern_match_simple("?* cannot be compiled: ?*", message));
        g_assert_null(strstr(message, "(null)"));
        g_assert_null(strstr(message, "{0}"));
        g_assert_null(strstr(for_tool, " --"));
        g_assert_null(strstr(for_tool, "planctl"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/shell/words-expand-as-in-bash", words, pbt_shell_test_cases);
    g_test_add_data_func("/shell/operators-become-nodes", order, pbt_shell_test_cases);
    g_test_add_data_func("/shell/redirections-nest-left-to-right", redirections,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell/steps-get-the-shells-state", state, pbt_shell_test_cases);
    g_test_add_data_func("/shell/a-builtin-starts-a-process-only-for-files-and-bytes", builtins,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell/sudo-and-inner-shells-are-opened-up", sudo, pbt_shell_test_cases);
    g_test_add_data_func("/shell/a-refusal-names-construct-and-place", refusals,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell/only-what-must-be-is-opaque", opaque, test_opaque_cases);
    g_test_add_data_func("/shell/exit-leaves-its-own-shell", exits, pbt_shell_test_cases);
    g_test_add_data_func("/shell/umask-is-a-node-around-what-follows", masks, pbt_shell_test_cases);
    g_test_add_data_func("/shell/windows-line-ends-compile-or-are-named", line_ends,
                         pbt_shell_test_cases);
    g_test_add_func("/shell/a-part-gets-the-shells-state", test_a_part_gets_the_shells_state);
    g_test_add_func("/shell/the-brokers-limits-name-a-line", test_the_brokers_limits_name_a_line);
    g_test_add_func("/shell/a-sandbox-has-its-own-files-and-variables",
                    test_a_sandbox_has_its_own_files_and_variables);
    g_test_add_func("/shell/a-script-cannot-exhaust-the-compiler",
                    test_a_script_cannot_exhaust_the_compiler);
    g_test_add_func("/shell/every-refusal-has-a-row", test_every_refusal_has_a_row);
    return g_test_run();
}
