#include "agent-client/shell/syntax/refusals.h"

#include <glib/gi18n.h>

/* {0} stands for the subject. */
static const struct {
    const char *construct;
    const char *advice;
    const char *tool_advice; /* where PB_AUDIENCE_TOOL needs another */
} REFUSALS[PB_REFUSAL_COUNT] = {
    [PB_REFUSAL_SUBSTITUTION] =
        {N_("command substitution $(…)"),
         N_("run that command first and write its output here, or use a pipe")},
    [PB_REFUSAL_BACKQUOTES] =
        {N_("command substitution `…`"),
         N_("run that command first and write its output here, or use a pipe")},
    [PB_REFUSAL_PROCESS_SUBSTITUTION] = {N_("process substitution <(…)"),
                                         N_("use a pipe or a temporary file")},
    [PB_REFUSAL_ARITHMETIC_EXPANSION] = {N_("arithmetic $((…))"), N_("write the number")},
    [PB_REFUSAL_LAST_STATUS] = {N_("the exit status $?"),
                                N_("use && or ||, or read each step's exit code in the result")},
    [PB_REFUSAL_LAST_JOB] = {N_("the process id $!"),
                             N_("start the job with --detach and use the job's id"),
                             "call execute for it and use the job's id"},
    [PB_REFUSAL_SPECIAL_PARAMETER] = {N_("a special parameter such as $$ or $@"),
                                      N_("write the value")},
    [PB_REFUSAL_PARAMETER_OPERATOR] = {N_("this form of ${…}"),
                                       N_("write the value; ${NAME} and ${NAME:-word} do compile")},
    [PB_REFUSAL_ODD_DOLLAR] = {N_("this use of $"), N_("write \\$ for a dollar sign")},
    [PB_REFUSAL_ODD_ESCAPE] = {N_("this escape in $'…'"), N_("write the character itself")},
    [PB_REFUSAL_ODD_TILDE] = {N_("this use of ~"), N_("write the directory, or quote the ~")},
    [PB_REFUSAL_ARRAY] = {N_("an array"), N_("write the words where they are used")},
    [PB_REFUSAL_BACKGROUND] =
        {N_("a background command (&)"),
         N_("drop the & and run the job with --detach, or write a plan with allow-background"),
         "drop the & and call execute as usual, which returns while a long job runs on, or "
         "write a plan with allow-background"},
    [PB_REFUSAL_FUNCTION] = {N_("a function"), N_("write its commands where it is called")},
    [PB_REFUSAL_ARITHMETIC_COMMAND] = {N_("arithmetic ((…))"), N_("use test")},
    [PB_REFUSAL_GLUED_REDIRECTION] = {N_("this redirection"), N_("put a space before it")},
    [PB_REFUSAL_ODD_ASSIGNMENT] = {N_("this form of assignment"), N_("write NAME=\"$NAME…\"")},
    [PB_REFUSAL_NEGATION] = {N_("negation with !"), N_("swap && and ||")},
    [PB_REFUSAL_TIME] = {"time", N_("read each step's duration in the result")},
    [PB_REFUSAL_IF] = {N_("an if statement"), N_("use test with && and ||")},
    [PB_REFUSAL_CASE] = {N_("a case statement"), N_("use test with && and ||")},
    [PB_REFUSAL_DOUBLE_BRACKETS] = {"[[ … ]]", N_("use test or [ … ]")},
    [PB_REFUSAL_FOR] = {N_("a for loop"), N_("write each command out")},
    [PB_REFUSAL_SELECT] = {N_("a select loop"), N_("write each command out")},
    [PB_REFUSAL_WHILE] = {N_("a while loop"), N_("write each command out")},
    [PB_REFUSAL_UNTIL] = {N_("an until loop"), N_("write each command out")},
    [PB_REFUSAL_COPROC] = {"coproc", N_("use a pipe")},
    [PB_REFUSAL_SETTING_SPECIAL] = {N_("setting {0}"),
                                    N_("the shell gives it a meaning, so choose another name")},
    [PB_REFUSAL_SPECIAL_VARIABLE] = {N_("the shell's own ${0}"), N_("write the value")},
    [PB_REFUSAL_UNSURE_VARIABLE] =
        {N_("the value of ${0} here"),
         N_("it depends on whether an earlier command succeeds, so set it before that command, or "
            "join the commands with &&")},
    [PB_REFUSAL_UNSURE_OPTION] =
        {N_("the effect of `set` here"),
         N_("it depends on whether an earlier command succeeds, so set it before that command, or "
            "join the commands with &&")},
    [PB_REFUSAL_UNSURE_DIRECTORY] =
        {N_("the current directory here"),
         N_("it depends on whether an earlier command succeeds, so join cd to what follows with "
            "&&, put both in ( ), or start with set -e")},
    [PB_REFUSAL_UNSURE_UMASK] =
        {N_("the umask here"),
         N_("it depends on whether an earlier command succeeds, so set it before that command, or "
            "join the commands with &&")},
    [PB_REFUSAL_UNSURE_PROGRAM] =
        {N_("the name {0}"),
         N_("an earlier step changes the programs of that name, and the shell may remember the old "
            "one, so write the full path")},
    [PB_REFUSAL_STALE_DIRECTORY] =
        {N_("the path of the current directory here"),
         N_("an earlier step may change where it leads, so cd to an absolute path first")},
    [PB_REFUSAL_REENTERED_DIRECTORY] =
        {N_("the current directory here"),
         N_("a plan would have to enter it again, after a step that may change its path, so repeat "
            "the cd here with an absolute path")},
    [PB_REFUSAL_HIDDEN_PARENT] = {N_("\"..\" after a directory that cannot be seen yet, or that an "
                                     "earlier step may change,"),
                                  N_("write an absolute path without it")},
    [PB_REFUSAL_UNSET_UNDER_SUDO] =
        {N_("the unset variable ${0}"),
         N_("set it inside, as sudo drops the caller's variables, write ${{0}:-} if it may be "
            "empty, or \\$ for a $")},
    [PB_REFUSAL_UNSET] = {N_("the unset variable ${0}"),
                          N_("set it, write ${{0}:-} if it may be empty, or \\$ for a $")},
    [PB_REFUSAL_UNKNOWN_HOME] = {N_("~ for an unknown home directory"),
                                 N_("write the directory, or quote the ~")},
    [PB_REFUSAL_BRACES] = {N_("brace expansion {…,…}"),
                           N_("write each word out, or quote the braces")},
    [PB_REFUSAL_TILDE_IN_SH] = {N_("~ inside an argument of sh"), N_("write $HOME")},
    [PB_REFUSAL_BACKSLASH_IN_VARIABLE] = {N_("an unquoted variable with a backslash"),
                                          N_("put it in double quotes")},
    [PB_REFUSAL_GLOB_UNREADABLE] =
        {N_("the glob {0}"),
         N_("a directory in it is closed to you or to the step's user, so write the names out, or "
            "use find")},
    [PB_REFUSAL_GLOB_IN_SH] = {N_("the glob {0}"),
                               N_("sh and bash match it differently, so write bash -c")},
    [PB_REFUSAL_GLOB_IN_SANDBOX] =
        {N_("the glob {0}"),
         N_("a sandbox has its own files, so quote it, write the names out, or use find")},
    [PB_REFUSAL_GLOB_AFTER_CHANGE] =
        {N_("the glob {0}"),
         N_("an earlier step could change what it matches, so send it as a request of its own, "
            "use find, or quote it if it is not a glob")},
    [PB_REFUSAL_ODD_GLOB] = {N_("the glob {0}"), N_("quote it, or write the names out")},
    [PB_REFUSAL_DESCRIPTORS] =
        {N_("this use of file descriptors"),
         N_("a step has only input, output and error, so use <, >, 2>, 2>&1 or >&2")},
    [PB_REFUSAL_REDIRECTION_BY_LINK] = {N_("this redirection through a link"),
                                        N_("the broker follows none of yours for another user or a "
                                           "sandbox, so write the real path")},
    [PB_REFUSAL_REDIRECTION_IN_SH] = {N_("this redirection of sh"), N_("quote the name")},
    [PB_REFUSAL_REDIRECTION_IN_SANDBOX] = {N_("this redirection in a sandbox"),
                                           N_("name a file beneath /workspace, or /dev/null")},
    [PB_REFUSAL_ASSIGNMENT_AS_STRING] = {N_("an unquoted NAME=… as a here-string"),
                                         N_("put it in double quotes")},
    [PB_REFUSAL_REDIRECTED_ASSIGNMENT] = {N_("an assignment with a redirection"),
                                          N_("make them two commands")},
    [PB_REFUSAL_REDIRECTED_BUILTIN] = {N_("this builtin with a redirection to a file"),
                                       N_("leave the redirection out")},
    [PB_REFUSAL_ODD_TRAP] = {N_("this trap"),
                             N_("write trap '…' EXIT, which also runs on a cancel or a timeout")},
    [PB_REFUSAL_ODD_PROGRAM_NAME] = {N_("a variable for a program of this name"),
                                     N_("give the program a name without = or a leading -")},
    [PB_REFUSAL_BASHISM] = {"{0}", N_("sh is not always bash, so write bash -c")},
    [PB_REFUSAL_USE_OF_COLON] = {N_("this use of `{0}`"),
                                 N_("put the assignment on a line of its own")},
    [PB_REFUSAL_USE_OF_PRINT] = {N_("this use of `{0}`"),
                                 N_("use printf with %s, %d and the escapes \\n and \\t")},
    [PB_REFUSAL_USE_OF_TEST] =
        {N_("this use of `{0}`"),
         N_("quote its variables, and use the operators that /usr/bin/test has")},
    [PB_REFUSAL_USE_OF_KILL] = {N_("this use of `{0}`"), N_("give a signal and process ids")},
    [PB_REFUSAL_USE_OF_PWD] = {N_("this use of `{0}`"), N_("write pwd or pwd -P")},
    [PB_REFUSAL_USE_OF_CD] = {N_("this use of `{0}`"),
                              N_("give one absolute directory and no option")},
    [PB_REFUSAL_USE_OF_EXPORT] = {N_("this use of `{0}`"), N_("write export NAME=value")},
    [PB_REFUSAL_USE_OF_SET] =
        {N_("this use of `{0}`"),
         N_("only -e, -u and, in bash, -o pipefail compile; in place of -x, the result lists each "
            "step")},
    [PB_REFUSAL_USE_OF_EXIT] = {N_("this use of `{0}`"), N_("give it a number from 0 to 255")},
    [PB_REFUSAL_USE_OF_UMASK] =
        {N_("this use of `{0}`"),
         N_("give a mask such as 077; for another user it must include 022, so use chmod there")},
    [PB_REFUSAL_USE_OF_COMMAND] = {N_("this use of `{0}`"),
                                   N_("write `command -v NAME`, with bash")},
    [PB_REFUSAL_BUILTIN_TRAP] = {N_("the builtin `{0}`"),
                                 N_("write one trap '…' EXIT, as a command of its own")},
    [PB_REFUSAL_BUILTIN_SOURCE] = {N_("the builtin `{0}`"),
                                   N_("export the variables that the file would set")},
    [PB_REFUSAL_BUILTIN_EVAL] = {N_("the builtin `{0}`"), N_("write the command itself")},
    [PB_REFUSAL_BUILTIN_EXEC] = {N_("the builtin `{0}`"),
                                 N_("leave out exec, and redirect a { } group")},
    [PB_REFUSAL_BUILTIN_READ] = {N_("the builtin `{0}`"), N_("write the value, or use a pipe")},
    [PB_REFUSAL_BUILTIN_TYPE] = {N_("the builtin `{0}`"), N_("use command -v")},
    [PB_REFUSAL_BUILTIN_UNSET] = {N_("the builtin `{0}`"), N_("use env -u NAME PROGRAM")},
    [PB_REFUSAL_BUILTIN_ULIMIT] = {N_("the builtin `{0}`"),
                                   N_("use prlimit, or --memory and --tasks"),
                                   "use prlimit, or memory and tasks"},
    [PB_REFUSAL_BUILTIN_PUSHD] = {N_("the builtin `{0}`"), N_("write (cd DIRECTORY && …)")},
    [PB_REFUSAL_BUILTIN_DECLARE] = {N_("the builtin `{0}`"),
                                    N_("write NAME=value or export NAME=value")},
    [PB_REFUSAL_BUILTIN_WAIT] = {N_("the builtin `{0}`"),
                                 N_("use --detach, then planctl wait or cancel with the job's id"),
                                 "call execute for it, then wait or cancel with the job's id"},
    [PB_REFUSAL_BUILTIN_OTHER] = {N_("the builtin `{0}`"),
                                  N_("a plan has no shell, so leave it out")},
};

char *pb_refusal_describe(PbRefusal refusal, const char *subject, PbAudience audience)
{
    const char *special = audience == PB_AUDIENCE_TOOL ? REFUSALS[refusal].tool_advice : NULL;
    GString *message = g_string_new(NULL);

    g_string_printf(message, _("%s cannot be compiled: %s"), _(REFUSALS[refusal].construct),
                    special ? special : _(REFUSALS[refusal].advice));
    if (subject)
        g_string_replace(message, "{0}", subject, 0);
    return g_string_free(message, FALSE);
}
