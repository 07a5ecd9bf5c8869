#include "agent-client/shell/syntax/refusals.h"

#include <glib/gi18n.h>

/* {0} stands for the subject. */
static const struct {
    const char *construct;
    const char *advice;
    const char *tool_advice; /* where PB_AUDIENCE_TOOL needs another */
} REFUSALS[PB_REFUSAL_COUNT] = {
    [PB_REFUSAL_PROCESS_SUBSTITUTION] = {N_("process substitution <(…)"),
                                         N_("use a pipe, or a file from mktemp")},
    [PB_REFUSAL_ARITHMETIC] = {N_("this arithmetic"),
                               N_("write whole numbers, variables and C's operators, assign only "
                                  "outside && || and ?:, and do not divide by 0")},
    [PB_REFUSAL_LAST_STATUS] = {N_("$? here"),
                                N_("save it with status=$? right after its command")},
    [PB_REFUSAL_STAGES] = {N_("PIPESTATUS here"),
                           N_("save it with all=(\"${PIPESTATUS[@]}\") right after its pipe")},
    [PB_REFUSAL_LAST_JOB] = {N_("the process id $!"),
                             N_("start the job with --detach and use the job's id"),
                             "call execute for it and use the job's id"},
    [PB_REFUSAL_PROCESS_ID] =
        {N_("the process id $$"),
         N_("a plan has no shell process, so use $(mktemp) or $RANDOM for a new name")},
    [PB_REFUSAL_PARAMETER_OPERATOR] = {N_("this form of ${…}"),
                                       N_("pipe the text through sed or tr inside $(…)")},
    [PB_REFUSAL_PLACEHOLDER] = {N_("the placeholder ${{…}}"),
                                N_("a workflow fills it in before any shell, so write its value")},
    [PB_REFUSAL_REPLACEMENT] = {N_("a replacement that may hold & or \\"),
                                N_("put it in double quotes")},
    [PB_REFUSAL_INDIRECTION] = {N_("${!{0}} with a name that is not known beforehand"),
                                N_("choose the variable with case")},
    [PB_REFUSAL_ODD_DOLLAR] = {N_("this use of $"), N_("write \\$ for a dollar sign")},
    [PB_REFUSAL_ODD_ESCAPE] = {N_("this escape in $'…'"), N_("write the character itself")},
    [PB_REFUSAL_ODD_TILDE] = {N_("this use of ~"), N_("write the directory, or quote the ~")},
    [PB_REFUSAL_ARRAY] =
        {N_("this use of an array"),
         N_("write NAME=(…) or NAME+=(…), since it can have neither gaps nor keys")},
    [PB_REFUSAL_BACKGROUND] =
        {N_("a background command (&)"),
         N_("drop the & and run the job with --detach, or write a plan with allow-background"),
         "drop the & and call execute as usual, which returns while a long job runs on, or write a "
         "plan with allow-background"},
    [PB_REFUSAL_GLUED_REDIRECTION] = {N_("this redirection"), N_("put a space before it")},
    [PB_REFUSAL_ODD_ASSIGNMENT] = {N_("this assignment before a command"),
                                   N_("put it on a line of its own, and export it")},
    [PB_REFUSAL_FALLING_CASE] = {N_("a case with ;& or ;;&"), N_("end each arm with ;;")},
    [PB_REFUSAL_SELECT] = {N_("a select loop"), N_("nobody can answer it, so write the choice")},
    [PB_REFUSAL_COPROC] = {"coproc", N_("use a pipe")},
    [PB_REFUSAL_RECURSION] = {N_("the function {0}, which calls itself,"), N_("use a while loop")},
    [PB_REFUSAL_EXTENDED_PATTERN] = {N_("an extended pattern such as +(…)"),
                                     N_("use =~ and a regular expression")},
    [PB_REFUSAL_REGEX] = {N_("this regular expression"),
                          N_("match it with grep -E or sed -E, on a here-string")},
    [PB_REFUSAL_COLLATION] = {N_("< or > in this locale"), N_("start the script with LC_ALL=C")},
    [PB_REFUSAL_TIME_FORMAT] = {N_("time with $TIMEFORMAT"), N_("write time -p, or unset it")},
    [PB_REFUSAL_SETTING_SPECIAL] = {N_("setting {0}"),
                                    N_("the shell gives it a meaning, so choose another name")},
    [PB_REFUSAL_SETTING_READONLY] = {N_("setting {0}"),
                                     N_("it is readonly, so choose another name")},
    [PB_REFUSAL_SPECIAL_VARIABLE] = {N_("the shell's own ${0}"), N_("write the value")},
    [PB_REFUSAL_UNSURE_VARIABLE] = {N_("the value of ${0} here"),
                                    N_("only some branches export it, or a real shell sets it, so "
                                       "export it before those branches")},
    [PB_REFUSAL_UNSURE_LOCAL] =
        {N_("the variable {0} here"),
         N_("only some branches make it local, so declare it at the start of the function")},
    [PB_REFUSAL_LOCAL_IN_TRAP] = {N_("${0} in this trap"),
                                  N_("the shell may end inside a function that has its own, so "
                                     "give the trap a variable that is local nowhere")},
    [PB_REFUSAL_UNSURE_FUNCTION] =
        {N_("the function {0}"),
         N_("only some branches define it so, so define it once, before them")},
    [PB_REFUSAL_UNSURE_OPTION] = {N_("the effect of `set` here"),
                                  N_("it depends on whether an earlier command succeeds, so set it "
                                     "before that command, or join the commands with &&")},
    [PB_REFUSAL_UNSURE_DIRECTORY] =
        {N_("the current directory here"),
         N_("it depends on whether an earlier command succeeds, so join cd to what follows with "
            "&&, put both in ( ), or start with set -e")},
    [PB_REFUSAL_UNSURE_UMASK] = {N_("the umask here"),
                                 N_("it depends on whether an earlier command succeeds, so set it "
                                    "before that command, or join the commands with &&")},
    [PB_REFUSAL_UNSURE_PROGRAM] = {N_("the name {0}"),
                                   N_("an earlier step changes the programs of that name, and the "
                                      "shell may remember the old one, so write the full path")},
    [PB_REFUSAL_LATE_VARIABLE] = {N_("the value of ${0} here"),
                                  N_("it must be known beforehand, so assign a plain text to it")},
    [PB_REFUSAL_LATE_PROGRAM] = {N_("a program whose name is known only at run time"),
                                 N_("write its name, after a cd to its directory if need be, or "
                                    "put env before it to be asked once it is known")},
    [PB_REFUSAL_LATE_IDENTITY] =
        {N_("an option of sudo that is known only at run time"),
         N_("write the user's name, or choose between commands with case")},
    [PB_REFUSAL_LATE_OPERAND] = {N_("a word of `{0}` that is known only at run time"),
                                 N_("write it, or choose between commands with case")},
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
    [PB_REFUSAL_UNSET_UNDER_SUDO] = {N_("the unset variable ${0}"),
                                     N_("set it inside, as sudo drops the caller's variables, "
                                        "write ${{0}:-} if it may be empty, or \\$ for a $")},
    [PB_REFUSAL_UNSET] = {N_("the unset variable ${0}"),
                          N_("set it, write ${{0}:-} if it may be empty, or \\$ for a $")},
    [PB_REFUSAL_UNKNOWN_HOME] = {N_("~ for an unknown home directory"),
                                 N_("write the directory, or quote the ~")},
    [PB_REFUSAL_BRACES] = {N_("this brace expansion"),
                           N_("write each word out, or quote the braces")},
    [PB_REFUSAL_TILDE_IN_SH] = {N_("~ inside an argument of sh"), N_("write $HOME")},
    [PB_REFUSAL_GLOB_IN_SH] = {N_("the glob {0}"),
                               N_("sh and bash match it differently, so write bash -c")},
    [PB_REFUSAL_ODD_GLOB] = {N_("the glob {0}"), N_("quote it, or write the names out")},
    [PB_REFUSAL_NULL_GLOB] = {N_("an unquoted value under nullglob"),
                              N_("put it in double quotes")},
    [PB_REFUSAL_DESCRIPTORS] =
        {N_("this use of file descriptors"),
         N_("a step has only input, output and error, so use <, >, 2>, 2>&1 or >&2")},
    [PB_REFUSAL_REDIRECTION_BY_LINK] = {N_("this redirection through a link"),
                                        N_("the broker follows none of yours for another user or a "
                                           "sandbox, so write the real path")},
    [PB_REFUSAL_REDIRECTION_IN_SANDBOX] = {N_("this redirection in a sandbox"),
                                           N_("name a file beneath /workspace, or /dev/null")},
    [PB_REFUSAL_ASSIGNMENT_AS_STRING] = {N_("an unquoted NAME=… as a here-string"),
                                         N_("put it in double quotes")},
    [PB_REFUSAL_REDIRECTED_ASSIGNMENT] = {N_("an assignment inside a redirection"),
                                          N_("make it a command of its own")},
    [PB_REFUSAL_ODD_TRAP] = {N_("this trap"),
                             N_("write trap '…' EXIT, which also runs on a cancel or a timeout")},
    [PB_REFUSAL_TRAP_IN_STAGE] = {N_("a trap in a stage of a pipe"), N_("put that stage in ( )")},
    [PB_REFUSAL_ODD_PROGRAM_NAME] = {N_("a variable for a program of this name"),
                                     N_("give the program a name without = or a leading -")},
    [PB_REFUSAL_BASHISM] = {"{0}", N_("sh is not always bash, so write bash -c")},
    [PB_REFUSAL_SOURCED_CODE] =
        {N_("sourcing a file of commands"),
         N_("export the variables that it would set, or call its programs by their paths")},
    [PB_REFUSAL_SOURCED_EXPORTS] = {N_("sourcing this file under set -a"),
                                    N_("the plan must name what it exports, so leave out set -a, "
                                       "and export each name afterwards")},
    [PB_REFUSAL_USE_OF_COLON] = {N_("this use of `{0}`"),
                                 N_("put the assignment on a line of its own")},
    [PB_REFUSAL_USE_OF_PRINT] = {N_("this use of `{0}`"),
                                 N_("use printf with a plain format of %s and %d")},
    [PB_REFUSAL_USE_OF_TEST] =
        {N_("this use of `{0}`"),
         N_("quote its variables, and use the operators that /usr/bin/test has")},
    [PB_REFUSAL_USE_OF_KILL] = {N_("this use of `{0}`"), N_("give a signal and process ids")},
    [PB_REFUSAL_USE_OF_PWD] = {N_("this use of `{0}`"), N_("write pwd or pwd -P")},
    [PB_REFUSAL_USE_OF_CD] = {N_("this use of `{0}`"),
                              N_("give one absolute directory and no option")},
    [PB_REFUSAL_USE_OF_POPD] = {N_("this use of `{0}`"), N_("give it no argument")},
    [PB_REFUSAL_USE_OF_DECLARE] = {N_("this use of `{0}`"),
                                   N_("write each NAME or NAME=value out, with no option but -a, "
                                      "-i, -r or -x, and use local only in a function")},
    [PB_REFUSAL_USE_OF_UNSET] = {N_("this use of `{0}`"),
                                 N_("give it the names of whole variables, other than PATH")},
    [PB_REFUSAL_USE_OF_SET] = {N_("this use of `{0}`"),
                               N_("only -a, -e, -f, -u, -v, -x, -o pipefail in bash, and new "
                                  "arguments compile, so leave the rest out")},
    [PB_REFUSAL_USE_OF_SHOPT] =
        {N_("this use of `{0}`"),
         N_("only nullglob and inherit_errexit compile, so use find or grep")},
    [PB_REFUSAL_USE_OF_EXIT] = {N_("this use of `{0}`"), N_("give it one number")},
    [PB_REFUSAL_USE_OF_RETURN] = {N_("this use of `{0}`"),
                                  N_("use it in a function, with at most one number")},
    [PB_REFUSAL_USE_OF_BREAK] =
        {N_("this use of `{0}`"),
         N_("use it in a loop of the same shell and function, with at most one number")},
    [PB_REFUSAL_USE_OF_UMASK] =
        {N_("this use of `{0}`"),
         N_("give a mask such as 077; for another user it must include 022, so use chmod there")},
    [PB_REFUSAL_USE_OF_LOOKUP] = {N_("this use of `{0}`"),
                                  N_("write `command -v NAME`, with bash")},
    [PB_REFUSAL_USE_OF_SOURCE] = {N_("this use of `{0}`"),
                                  N_("write . ./FILE, with nothing after it")},
    [PB_REFUSAL_USE_OF_EXEC] = {N_("this use of `{0}`"),
                                N_("give it a command and no option, or redirect a { } group")},
    [PB_REFUSAL_USE_OF_READ] =
        {N_("this use of `{0}`"),
         N_("write read -r NAME, with at most -a or -d, or mapfile -t NAME")},
    [PB_REFUSAL_BUILTIN_EVAL] = {N_("the builtin `{0}`"), N_("write the command itself")},
    [PB_REFUSAL_BUILTIN_GETOPTS] = {N_("the builtin `{0}`"), N_("use while, case and shift")},
    [PB_REFUSAL_BUILTIN_ULIMIT] = {N_("the builtin `{0}`"),
                                   N_("use prlimit, or --memory and --tasks"),
                                   "use prlimit, or memory and tasks"},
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
