/* Each refusal of the shell compiler names its place, and what it advises does compile. */
#include "agent-client/shell/syntax/refusals.h"
#include "shell-world.h"

#include <string.h>

static const struct {
    const char *refused;
    const char *advised; /* the same wish, written as the advice says */
} CASES[PB_REFUSAL_COUNT] = {
    [PB_REFUSAL_PROCESS_SUBSTITUTION] = {"a <(b)", "t=$(mktemp); b >\"$t\"; a \"$t\""},
    [PB_REFUSAL_ARITHMETIC] = {"n=$(a); ((n > 1 && n++))", "n=$(a); ((n > 1)) && ((n++))"},
    [PB_REFUSAL_LAST_STATUS] = {"a; for i in $(b); do c $?; done",
                                "a; status=$?; for i in $(b); do c $status; status=$?; done"},
    [PB_REFUSAL_STAGES] = {"a | b; c; d $PIPESTATUS",
                           "a | b; all=(\"${PIPESTATUS[@]}\"); c; d $all"},
    [PB_REFUSAL_LAST_JOB] = {"a $!", "a"},
    [PB_REFUSAL_PROCESS_ID] = {"a /tmp/$$", "a /tmp/$RANDOM \"$(mktemp)\""},
    [PB_REFUSAL_PARAMETER_OPERATOR] = {"a ${USER^^a}", "a \"$(echo $USER | tr a A)\""},
    [PB_REFUSAL_REPLACEMENT] = {"x=$(a); b ${USER/a*/$x}", "x=$(a); b ${USER/a*/\"$x\"}"},
    [PB_REFUSAL_INDIRECTION] = {"x=$(a); b ${!x}",
                                "case $(a) in USER) b $USER;; HOME) b $HOME;; esac"},
    [PB_REFUSAL_ODD_DOLLAR] = {"a $\"x\"", "a \\$\"x\""},
    [PB_REFUSAL_ODD_ESCAPE] = {"a $'\\u00e9'", "a é"},
    [PB_REFUSAL_ODD_TILDE] = {"a ~+", "a '~+' $PWD"},
    [PB_REFUSAL_ARRAY] = {"l[1]=x", "l=(''); l+=(x); a \"${l[@]}\""},
    [PB_REFUSAL_BACKGROUND] = {"a &", "a"},
    [PB_REFUSAL_GLUED_REDIRECTION] = {"a {x}>f", "a {x} >f"},
    [PB_REFUSAL_ODD_ASSIGNMENT] = {"TWO+=x a", "TWO+=x; export TWO; a"},
    [PB_REFUSAL_FALLING_CASE] = {"case x in x) a;& y) b;; esac", "case x in x) a; b;; y) b;; esac"},
    [PB_REFUSAL_SELECT] = {"select x in p q; do a $x; done", "a p"},
    [PB_REFUSAL_COPROC] = {"coproc a", "a | b"},
    [PB_REFUSAL_RECURSION] = {"f() { a || f; }; f", "while ! a; do :; done"},
    [PB_REFUSAL_EXTENDED_PATTERN] = {"[[ $(a) == +([0-9]|x) ]]", "[[ $(a) =~ ^([0-9]|x)+$ ]]"},
    [PB_REFUSAL_REGEX] = {"[[ x =~ \"$(a)\" ]]", "grep -qE \"$(a)\" <<<x"},
    [PB_REFUSAL_COLLATION] = {"LANG=de_DE.UTF-8; [[ a < B ]]",
                              "LANG=de_DE.UTF-8; LC_ALL=C; [[ a < B ]]"},
    [PB_REFUSAL_SETTING_SPECIAL] = {"UID=1", "MY_UID=1"},
    [PB_REFUSAL_SETTING_READONLY] = {"readonly x=1; x=2", "readonly x=1; y=2"},
    [PB_REFUSAL_SPECIAL_VARIABLE] = {"a $LINENO", "a 1"},
    [PB_REFUSAL_UNSURE_VARIABLE] = {"x=1; a && export x; b", "export x; a && x=1; b"},
    [PB_REFUSAL_UNSURE_LOCAL] = {"f() { a && local x=1; b $x; }; f",
                                 "f() { local x; a && x=1; b $x; }; f"},
    [PB_REFUSAL_UNSURE_FUNCTION] = {"a && f() { b; }; f", "f() { b; }; a && f"},
    [PB_REFUSAL_UNSURE_OPTION] = {"a && set -e; b; c", "set -e; a && b; c"},
    [PB_REFUSAL_UNSURE_DIRECTORY] = {"cd bin; mv ~/bin ~/old && cd /tmp; a",
                                     "cd bin; mv ~/bin ~/old && cd /tmp && a"},
    [PB_REFUSAL_UNSURE_UMASK] = {"a && umask 077; b", "a && umask 077 && b"},
    [PB_REFUSAL_UNSURE_PROGRAM] = {"PATH=~/bin:$PATH; b && a; cp x ~/bin/a; a",
                                   "PATH=~/bin:$PATH; b && a; cp x ~/bin/a; ~/bin/a"},
    [PB_REFUSAL_LATE_VARIABLE] = {"IFS=$(a) read x", "IFS=, read x"},
    [PB_REFUSAL_LATE_PROGRAM] = {"sudo \"$(a)/b\"", "sudo env \"$(a)/b\"; cd \"$(a)\" && sudo ./b"},
    [PB_REFUSAL_LATE_IDENTITY] = {"sudo -u \"$(a)\" b",
                                  "case $(a) in postgres) sudo -u postgres b;; esac"},
    [PB_REFUSAL_LATE_OPERAND] = {"umask $(a)", "case $(a) in 077) (umask 077; b);; esac"},
    [PB_REFUSAL_STALE_DIRECTORY] = {"cd bin; mv ../bin ../old; cd sub",
                                    "cd bin; mv ../bin ../old; cd ~/old/sub && a"},
    [PB_REFUSAL_REENTERED_DIRECTORY] = {"set -e; { cd bin; a; } <f; b",
                                        "set -e; { cd bin; a; } <f; cd ~/bin; b"},
    [PB_REFUSAL_HIDDEN_PARENT] = {"a >missing/../f", "a >~/f"},
    [PB_REFUSAL_UNSET_UNDER_SUDO] = {"sudo sh -c 'a $X'", "sudo sh -c 'a ${X:-} \\$X; X=1; a $X'"},
    [PB_REFUSAL_UNSET] = {"a $X", "a ${X:-} \\$X; X=1; a $X"},
    [PB_REFUSAL_UNKNOWN_HOME] = {"a ~new", "a /home/new '~new'"},
    [PB_REFUSAL_BRACES] = {"a $USER{1,2}", "a ${USER}1 ${USER}2 $USER'{1,2}'"},
    [PB_REFUSAL_TILDE_IN_SH] = {"sh -c 'a x=~/y'", "sh -c 'a x=$HOME/y'"},
    [PB_REFUSAL_GLOB_IN_SH] = {"sh -c 'a .*'", "bash -c 'a .*'"},
    [PB_REFUSAL_ODD_GLOB] = {"a bin//*", "a 'bin//*' bin//mine"},
    [PB_REFUSAL_NULL_GLOB] = {"shopt -s nullglob; a $(b)", "shopt -s nullglob; a \"$(b)\""},
    [PB_REFUSAL_DESCRIPTORS] = {"a 3>f", "a <f >g 2>&1"},
    [PB_REFUSAL_REDIRECTION_BY_LINK] = {"ln -s /etc/x f; sudo sh -c 'a >f'",
                                        "ln -s /etc/x f; sudo sh -c 'a >/etc/x'"},
    [PB_REFUSAL_REDIRECTION_IN_SANDBOX] = {"a >/tmp/f", "a >/workspace/f 2>/dev/null"},
    [PB_REFUSAL_ASSIGNMENT_AS_STRING] = {"a <<<x=~", "a <<<\"x=~\""},
    [PB_REFUSAL_REDIRECTED_ASSIGNMENT] = {"a >${x:=f}", ": ${x:=f}; a >$x"},
    [PB_REFUSAL_ODD_TRAP] = {"trap a INT; b", "trap a EXIT; b"},
    [PB_REFUSAL_TRAP_IN_STAGE] = {"{ trap a EXIT; b; } | c", "(trap a EXIT; b) | c"},
    [PB_REFUSAL_ODD_PROGRAM_NAME] = {"X=1 ./a=b", "X=1 bin/mine"},
    [PB_REFUSAL_BASHISM] = {"sh -c '[[ a ]]'", "bash -c '[[ a ]]'"},
    [PB_REFUSAL_SOURCED_CODE] = {". v/bin/activate; a",
                                 "export VIRTUAL_ENV=~/v PATH=~/v/bin:$PATH; a; v/bin/b"},
    [PB_REFUSAL_SOURCED_EXPORTS] = {"set -a; . ./env; a", ". ./env; export X; a"},
    [PB_REFUSAL_USE_OF_COLON] = {"sh -c 'X=1 :'", "sh -c 'X=1; :'"},
    [PB_REFUSAL_USE_OF_PRINT] = {"printf '%*d' 3 1", "printf '%3d %s' 1 x"},
    [PB_REFUSAL_USE_OF_TEST] = {"[ 1 $(a) 2 ]", "[ \"$(a)\" = -lt ] && [ 1 -lt 2 ]"},
    [PB_REFUSAL_USE_OF_KILL] = {"kill %1", "kill -TERM 12"},
    [PB_REFUSAL_USE_OF_PWD] = {"pwd -x", "pwd; pwd -P"},
    [PB_REFUSAL_USE_OF_CD] = {"cd -P bin", "cd /home/alice/bin"},
    [PB_REFUSAL_USE_OF_POPD] = {"pushd bin; popd -n", "pushd bin; popd"},
    [PB_REFUSAL_USE_OF_DECLARE] = {"export $(a)",
                                   "declare -air l; declare -x X=\"$(a)\"; f() { local y; }; f"},
    [PB_REFUSAL_USE_OF_UNSET] = {"l=(x); unset 'l[0]'", "l=(x); unset l"},
    [PB_REFUSAL_USE_OF_SET] = {"set -C", "set -aefuvx -o pipefail -- x"},
    [PB_REFUSAL_USE_OF_SHOPT] = {"shopt -s globstar", "shopt -s nullglob inherit_errexit"},
    [PB_REFUSAL_USE_OF_EXIT] = {"exit x", "exit 1"},
    [PB_REFUSAL_USE_OF_RETURN] = {"return 1", "f() { return 1; }; f"},
    [PB_REFUSAL_USE_OF_BREAK] = {"while a; do (break); done", "while a; do break 1; done"},
    [PB_REFUSAL_USE_OF_UMASK] = {"sudo sh -c 'umask 0; a'",
                                 "sudo sh -c 'umask 077; a; chmod 666 f'"},
    [PB_REFUSAL_USE_OF_LOOKUP] = {"type -a ls", "command -v ls"},
    [PB_REFUSAL_USE_OF_SOURCE] = {". ./f x", ". ./f"},
    [PB_REFUSAL_USE_OF_EXEC] = {"if a; then exec >f; b; fi", "if a; then { b; } >f; fi; exec c"},
    [PB_REFUSAL_USE_OF_READ] = {"read -t 1 x", "read -r x; read -ra l -d :; mapfile -t l"},
    [PB_REFUSAL_BUILTIN_EVAL] = {"eval a", "a"},
    [PB_REFUSAL_BUILTIN_GETOPTS] =
        {"getopts v o", "set -- -v; while [ $# -gt 0 ]; do case $1 in -v) a;; esac; shift; done"},
    [PB_REFUSAL_BUILTIN_ULIMIT] = {"ulimit -n 9; a", "prlimit --nofile=9 a; b"},
    [PB_REFUSAL_BUILTIN_WAIT] = {"a; wait", "a"},
    [PB_REFUSAL_BUILTIN_OTHER] = {"a; history", "a"},
};

static void test_advice(void)
{
    for (PbRefusal refusal = PB_REFUSAL_NONE + 1; refusal < PB_REFUSAL_COUNT; refusal++) {
        g_autofree char *message = pb_refusal_describe(refusal, "*", PB_AUDIENCE_COMMAND_LINE);
        g_autofree char *pattern = g_strconcat("!line 2, column *", message, "*", NULL);
        PbShellOptions options = pbt_shell_options();

        g_assert_nonnull(CASES[refusal].refused);
        options.sandboxed = refusal == PB_REFUSAL_REDIRECTION_IN_SANDBOX;
        options.cwd = options.sandboxed ? "/workspace" : options.cwd;

        g_autofree char *script = g_strconcat("\n", CASES[refusal].refused, NULL);
        g_autofree char *refused = pbt_shell_abbreviate(script, &options);
        g_autofree char *advised = pbt_shell_abbreviate(CASES[refusal].advised, &options);

        if (!g_pattern_match_simple(pattern, refused) || *advised == '!' ||
            g_str_has_prefix(advised, "invalid")) {
            g_test_message("%s\n  gives %s\n  and then %s", CASES[refusal].refused, refused,
                           advised);
            g_test_fail();
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shell-advice/what-a-refusal-advises-compiles", test_advice);
    return g_test_run();
}
