/* What the shell compiler works out beforehand, and what it leaves to values of the plan.
 * tests/system/shell-cases.txt holds the results against bash's. */
#include "shell-world.h"

#include <string.h>

static const PbtShellCase known[] = {
    {"a {x,y}{1..2} $((2 ** 3)) ${USER%e} ${#USER}", "a x1 x2 y1 y2 8 alic 5"},
    {"for u in p q; do sudo a $u; done", "each(run-as root(a p), run-as root(a q))"},
    {"for f in *.txt; do a $f; done", "each(a a.txt, a b.txt)"},
    {"i=0; while [ $i -lt 2 ]; do a $i; i=$((i + 1)); done; b", "each(a 0, a 1, b)"},
    {"if [ $USER = bob ]; then a $NONE; elif [[ $USER == a* ]]; then b; fi", "b"},
    {"case $USER in b*) a;; a*) b;; esac", "b"},
    {"f() { local x=$1; shift; sudo \"$@\" $x; }; f p a q", "run-as root(a q p)"},
    {"set -e; f() { a; b; }; f; for i in 1 2; do c $i; done", "seq(a, b, c 1, c 2)"},
    {"l=(p 'q r'); l+=(s); a \"${l[@]:1}\"", "a 'q r' s"},
    {"f() { echo x; }; a $(f) `echo y`", "a x y"},
    {"[[ v12 =~ ([0-9]+) ]] && a ${BASH_REMATCH[1]}", "a 12"},
    {NULL},
};

static const PbtShellCase values[] = {
    {"sudo a $(b)", "each(capture b(b), glob words {split ${b}}, run-as root(a ${words}))"},
    {"v=$(a) || exit; sudo b \"x$v\" >\"$v\"",
     "seq(capture v(a), redirect stdout file ${v}(run-as root(b x${v})))"},
    {"x=1; b $x; x=2; if a; then x=3; fi; b $x", "each(b 1, let x 2, if(a, let x 3), b ${x})"},
    {"x=1; (a && x=2; b $x); a && x=3; b $x",
     "each(let x 1, let x.2 1, seq(a, let x.2 2), b ${x.2}, seq(a, let x 3), b ${x})"},
    {"a; b $?", "each(a, let status {status}, b ${status})"},
    {"for i in {1..30}; do a && break; done",
     "block loop(for i 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 "
     "29 30(seq(a, exit 0 loop)))"},
    {"a | while read -r x; do sudo b \"$x\"; done",
     "pipe last(a, while(read x, run-as root(b ${x})))"},
    {"f() { a || return 2; b; }; f && c", "seq(block f(each(alt(a, exit 2 f), b)), c)"},
    {"a; sudo b *.txt",
     "each(a, glob files {wild '*.txt'} expect a.txt b.txt, run-as root(b ${files}))"},
    {"sudo sh -c 'a /root/*'", "run-as root(each(glob files {wild '/root/*'}, a ${files}))"},
    {"sudo a /root/*", "each(glob files {wild '/root/*'}, run-as root(a ${files}))"},
    {"S=; a && S=sudo; $S b",
     "each(let S '', seq(a, let S sudo), if(test {equal ${S} ''}, b, run-as root(b)))"},
    {"sudo bash -c \"$(a)\"", "each(capture a(a), run-as root(bash -c ${a}))"},
    {"set -e; trap 'sudo a' EXIT; b; cd /; c",
     "each(let PWD /home/alice, finally(seq(b, redirect stdout dev-null(stat //.), let PWD /, "
     "chdir /(c)), "
     "each(if(test {equal ${PWD} /home/alice}, chdir /home/alice(alt(run-as root(a), exit))), "
     "if(test {equal ${PWD} /}, chdir /(alt(run-as root(a), exit))))))"},
    {"p='@(a|b)'; [[ a == $p ]]", "!an extended pattern"},
    {"a; for ((i = 0; i < 2; i++)); do b $?; done", "!$? here"},
    {"$(a) x", "!a program whose name is known only at run time"},
    {"sudo \"$(a)/b\"", "!a program whose name is known only at run time"},
    {"sudo -u \"$(a)\" b", "!an option of sudo that is known only at run time"},
    {"export \"$(a)\"", "!this use of `export`"},
    {NULL},
};

static const PbtShellCase facts[] = {
    {"sudo a linux-$(uname -r) $(dpkg --print-architecture) $(nproc) $(id -u) $(whoami) $(which "
     "ls)",
     "run-as root(a linux-6.12.0 amd64 4 1 alice /usr/bin/ls)"},
    {"sudo bash -c 'a $(id -u) $EUID'", "run-as root(a 0 0)"},
    {"a $(. /etc/os-release; echo $ID) $(basename /p/q.c .c) $(seq 2)", "a debian q 1 2"},
    {"sudo a; sudo b $(uname -m)", "each(run-as root(a), run-as root(b x86_64))"},
    {"sudo a; sudo b \"$(hostname)\"", "each(run-as root(a), capture hostname expect host(setenv "
                                       "PATH /usr/bin(env hostname)), run-as root(b ${hostname}))"},
    {"sudo apt-get install x; echo \"deb $(lsb_release -cs)\" | sudo tee f",
     "each(run-as root(apt-get install x), capture lsb_release expect trixie(lsb_release -cs), "
     "pipe last(print deb ${lsb_release}\n, run-as root(tee f)))"},
    {"a \"$(uname | tr A-Z a-z)\"",
     "each(capture uname expect linux(pipe last(/usr/bin/uname, tr A-Z a-z)), a ${uname})"},
    {"a \"$(uname --help)\"", "each(capture uname(/usr/bin/uname --help), a ${uname})"},
    {"a \"$(~/bin/uname)\"", "each(capture uname(/home/alice/bin/uname), a ${uname})"},
    {NULL},
};

static const PbtShellCase sources[] = {
    {". /etc/os-release; sudo a $VERSION_ID", "run-as root(a 13)"},
    {"sudo apt-get upgrade; . /etc/os-release; a \"$ID\"",
     "each(run-as root(apt-get upgrade), capture ID expect =debian(read-settings --print "
     "/etc/os-release ID), a {strip-prefix ${ID} =})"},
    {"set -e; . ./a.txt; a \"$HOME\"",
     "seq(alt(read-settings ./a.txt '!HOME', each(let status {status}, if(test {equal ${status} "
     "1}, status 1, exit 126))), a /home/alice)"},
    {"source venv/bin/activate", "!sourcing a file of commands"},
    {"set -a; . ./a.txt", "!export each name"},
    {NULL},
};

/* None of these may have the secret in a step's arguments, which are recorded. */
static const PbtShellCase secrets[] = {
    {"echo \"user:$TOKEN\" | sudo a", "pipe last(print user:secret\n, run-as root(a))"},
    {"pw=$(a); printf '%s:%s\\n' user \"$pw\" | sudo b",
     "each(capture pw(a), pipe last(print user:${pw}\n, run-as root(b)))"},
    {"sudo PGPASSWORD=$TOKEN SITE_SECRET=x a",
     "run-as root(setenv PGPASSWORD secret(setenv SITE_SECRET x(a)))"},
    {"PGPASSWORD=$(a) b", "each(capture PGPASSWORD(a), setenv PGPASSWORD ${PGPASSWORD}(b))"},
    {". ./f; printf %s \"$TOKEN\" | a",
     "each(capture TOKEN(read-settings --print ./f TOKEN), alt(read-settings ./f TOKEN, each(let "
     "status {status}, if(test {equal ${status} 1}, status 1, exit 126))), pipe last(print {if "
     "${TOKEN} {strip-prefix ${TOKEN} =} secret}, a))"},
    {"[ \"$(a)\" = $TOKEN ]", "each(capture a(a), test {equal ${a} secret})"},
    {"[[ $(a) =~ ^x ]]", "each(capture a(a), with-stdin-from ${a}(grep -qzE -e '^x'))"},
    {NULL},
};

/* Whether a trap sees a function's variables depends on the shell, and on how that ends. */
static const PbtShellCase traps[] = {
    {"f() { local x=1; exit 1; }; trap 'a ${x:-none}' EXIT; f", "!$x in this trap"},
    {"f() { local x=1; a || exit; }; trap 'a ${x:-none}' EXIT; f", "!$x in this trap"},
    {"f() { local x=1; false; }; set -e; trap 'a ${x:-none}' EXIT; f; b", "!$x in this trap"},
    {"f() { local x=1; a; }; (set -e; trap 'a ${x:-none}' EXIT; f)", "!$x in this trap"},
    {"f() { exit 1; }; trap 'a $1' EXIT; f p", "!$@ in this trap"},
    {"f() { exit 1; }; trap a EXIT; X=1 f", "!$X in this trap"},
    {"f() { local x=1; exit 1; }; trap 'unset x; a ${x:-}' EXIT; f; b", "!$x in this trap"},
    {NULL},
};

static void test_sudo_keeps_what_is_safe(void)
{
    static const char *const environment[] = {"PATH=/usr/bin",
                                              "https_proxy=http://proxy:3128",
                                              "ftp_proxy=ftp://me:pw@proxy",
                                              "DEBIAN_FRONTEND=noninteractive",
                                              "MY_API_KEY=k",
                                              "PGPASSWORD=p",
                                              "LD_PRELOAD=/x.so",
                                              "SSH_AUTH_SOCK=/s",
                                              "ID=0123456789abcdef0123456789abcdef",
                                              NULL};
    static const PbtShellCase cases[] = {
        {"sudo -E a", "run-as root(setenv DEBIAN_FRONTEND noninteractive(setenv PGPASSWORD p(env "
                      "https_proxy=http://proxy:3128 a)))"},
        {"sudo --preserve-env=MY_API_KEY a", "run-as root(env MY_API_KEY=k a)"},
        {NULL},
    };
    PbShellOptions options = pbt_shell_options();

    options.environment = environment;
    pbt_shell_check(cases, &options);
}

static void test_a_long_loop_stays_a_loop(void)
{
    const PbShellOptions options = pbt_shell_options();
    g_autofree char *found =
        pbt_shell_abbreviate("for i in {1..100}; do a $i; b; c; d; done; for i in {1..100}; "
                             "do a $i; b; c; d; done; for i in {1..100}; do a $i; b; c; d; done",
                             &options);

    found[strlen("each(for i 1 2 3")] = '\0';
    g_assert_cmpstr(found, ==, "each(for i 1 2 3");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/shell-values/what-is-known-becomes-plain-steps", known,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell-values/only-what-is-read-becomes-a-value", values,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell-values/a-fact-is-a-text-or-is-expected", facts,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell-values/only-a-public-file-is-read-beforehand", sources,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell-values/a-secret-stays-out-of-arguments", secrets,
                         pbt_shell_test_cases);
    g_test_add_data_func("/shell-values/a-trap-reads-nothing-of-a-function-that-ends-the-shell",
                         traps, pbt_shell_test_cases);
    g_test_add_func("/shell-values/sudo-keeps-what-is-safe", test_sudo_keeps_what_is_safe);
    g_test_add_func("/shell-values/a-long-loop-stays-a-loop", test_a_long_loop_stays_a_loop);
    return g_test_run();
}
