/* What the shell compiler makes of directories and programs that earlier steps may change. */
#include "shell-world.h"

#define PROBE(path) "redirect stdout dev-null(stat " path "/.)"

static const PbtShellCase directories[] = {
    {"cd bin; a; b >f", "chdir /home/alice/bin(each(a, redirect stdout file f(b)))"},
    {"cd bin; (cd /tmp; a); b", "chdir /home/alice/bin(each(chdir /tmp(a), b))"},
    {"cd link && sudo a $PWD", "chdir /tmp(run-as root(a /home/alice/link))"},
    {"cd link; cd ..; a", "chdir /home/alice(a)"},
    {"cd link; id >../f", "chdir /tmp(redirect stdout file ../f(id))"},
    {"cd /tmp; cd - >/dev/null; a $OLDPWD",
     "chdir /home/alice(each(redirect stdout dev-null(print /home/alice\n), a /tmp))"},
    {"cd link; sudo sh -c 'a $PWD'; sh -c 'echo $PWD'",
     "chdir /tmp(each(run-as root(a /tmp), print /home/alice/link\n))"},
    {"a && cd bin && b || exit 1; c",
     "each(alt(seq(a, " PROBE(
         "/home/alice/bin") "), exit 1), chdir /home/alice/bin(each(alt(b, exit 1), c)))"},
    {"a; cd link && b",
     "each(a, seq(" PROBE(
         "/home/alice/link") ", chdir /home/alice/link(env PWD=/home/alice/link b)))"},
    {"a && cd link && sudo b",
     "seq(a, " PROBE(
         "/home/alice/link") ", seq(alt(test /home/alice/link -ef /tmp, "
                             "each(print stderr cd: /home/alice/link has stopped leading to "
                             "/tmp\n, exit 126)), chdir /tmp(run-as root(b))))"},
    {"mkdir d && cd d && a >../f",
     "seq(mkdir d, " PROBE("/home/alice/d") ", chdir /home/alice/d(redirect stdout file ../f(a)))"},
    {"a && cd d && ../b", "seq(a, " PROBE("/home/alice/d") ", chdir /home/alice/d(env ../b))"},
    {"cd bin; mv mine /tmp/bin; sudo a",
     "chdir /home/alice/bin(each(mv mine /tmp/bin, run-as root(a)))"},
    {"ln -s /tmp l && cd l && a >../f", "!column 27: \"..\" after a directory"},
    {"mv link l && cd l && a >../f", "!\"..\" after a directory"},
    {"a && cd d && b >../f", "!\"..\" after a directory"},
    {"ln -sfn bin link; a >link/../f", "!\"..\" after a directory"},
    {"ln -s /tmp l && cd l && sudo a", "!column 25: an earlier step makes or changes a link"},
    {"cp -a ~ /tmp/c && cd /tmp/c/link && sudo a", "!makes or changes a link"},
    {"cd bin && mv ~/bin ~/old && sudo a", "!column 29: an earlier step renames the current"},
    {"sudo mv /home/alice /home/old; sudo a", "!an earlier step renames"},
    {"cd bin; mv ../bin ../old; cd sub", "!the path of the current directory"},
    {"cd missing; a", "each(let PWD /home/alice, seq(" PROBE(
                          "/home/alice/missing") ", let PWD /home/alice/missing), "
                                                 "capture PWD.2 expect /home/alice(print ${PWD}), "
                                                 "chdir ${PWD.2}(a))"},
    {"a; cd d; sudo b", "each(let PWD /home/alice, a, seq(" PROBE(
                            "/home/alice/d") ", let PWD /home/alice/d), "
                                             "capture PWD.2 expect /home/alice/d(print ${PWD}), "
                                             "chdir ${PWD.2}(run-as root(b)))"},
    {"a && cd bin; mv ~/bin ~/old; b", "!a plan would have to enter it again"},
    {"cd link/../none && a", "!\"..\" after a directory"},
    {"set -e; { cd bin; a; } <f; b", "!column 28: the current directory here cannot be compiled: a "
                                     "plan would have to enter it again"},
    {"set -e; { cd bin; ls; } <f; b",
     "seq(with-stdin-from f(chdir /home/alice/bin(/usr/bin/ls)), chdir /home/alice/bin(b))"},
    {"sudo sh -c 'a >link/f'", "run-as root(redirect stdout file /tmp/f(a))"},
    {"ln -s /etc/x f; sudo sh -c 'a >f'", "!this redirection through a link"},
    {"cd /proc/1/root && sudo a", "chdir /proc/1/root(run-as root(a))"},
    {"cd latin; id", "chdir /home/alice/latin(/usr/bin/id)"},
    {"cd latin; sudo a", "!the name of the directory \"/home/alice/caf"},
    {NULL},
};

#define LATE(name) "setenv PATH /usr/local/bin:/usr/bin(env " name ")"
#define INSTALL "run-as root(install u /usr/local/bin/a)"

static void test_a_name_leads_where_the_shell_would_look(void)
{
    static const char *const environment[] = {"PATH=/usr/local/bin:/usr/bin", NULL};
    static const PbtShellCase cases[] = {
        {"sudo install u /usr/local/bin/a && a", "seq(" INSTALL ", " LATE("a") ")"},
        {"sudo install u /usr/local/bin/a && b", "seq(" INSTALL ", b)"},
        {"ls; sudo cp ls /usr/local/bin; ls",
         "each(/usr/bin/ls, run-as root(cp ls /usr/local/bin), /usr/bin/ls)"},
        {"(a); sudo install u /usr/local/bin/a; a", "each(a, " INSTALL ", " LATE("a") ")"},
        {"sudo make install && a", "seq(run-as root(make install), " LATE("a") ")"},
        {"sudo apt-get install x && x", "seq(run-as root(apt-get install x), x)"},
        {"sudo b -C /usr/local; sudo a", "each(run-as root(b -C /usr/local), run-as root(env a))"},
        {"sudo b; sudo a", "each(run-as root(b), run-as root(a))"},
        {"sudo cp b /usr/local/bin/sh; sh -c a",
         "each(run-as root(cp b /usr/local/bin/sh), " LATE("sh -c a") ")"},
        {"sudo b | a", "pipe last(run-as root(b), a)"},
        {"b && a; sudo install u /usr/local/bin/a; a", "!the shell may remember the old one"},
        {"sudo install u /usr/local/bin/a; sudo a", "!the plan would start \"/usr/bin/a\""},
        {"sudo curl -o /usr/local/bin/a x; sudo a", "!changes which program"},
        {"sudo install u /usr/bin/ls; sudo ls",
         "each(run-as root(install u /usr/bin/ls), run-as root(ls))"},
        {"sudo mv /usr/local /old; sudo a",
         "each(run-as root(mv /usr/local /old), run-as root(a))"},
        {"ln -sfn bin link; link/mine", "each(ln -sfn bin link, env link/mine)"},
        {"ln -sfn bin link; sudo link/mine", "!write its real path"},
        {NULL},
    };
    PbShellOptions options = pbt_shell_options();

    options.environment = environment;
    pbt_shell_check(cases, &options);
}

static void test_a_script_can_leave_a_useless_directory(void)
{
    static const PbtShellCase gone[] = {
        {"cd /tmp && sudo id", "chdir /tmp(run-as root(id))"},
        {"echo a >/f", "redirect stdout file /f(print a\n)"},
        {"echo; sudo id", "!column 7: this needs the current directory, which has been deleted"},
        {"cd ..", "!has been deleted"},
        {NULL},
    };
    static const PbtShellCase latin[] = {
        {"cd .. && sudo id", "chdir /home/alice(run-as root(id))"},
        {"echo >f", "!is not UTF-8, which a plan must be: rename it"},
        {NULL},
    };
    PbShellOptions options = pbt_shell_options();

    options.cwd = NULL;
    pbt_shell_check(gone, &options);
    options.cwd = "/home/alice/caf\xe9";
    pbt_shell_check(latin, &options);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/shell-changes/one-cd-is-one-chdir", directories, pbt_shell_test_cases);
    g_test_add_func("/shell-changes/a-name-leads-where-the-shell-would-look",
                    test_a_name_leads_where_the_shell_would_look);
    g_test_add_func("/shell-changes/a-script-can-leave-a-useless-directory",
                    test_a_script_can_leave_a_useless_directory);
    return g_test_run();
}
