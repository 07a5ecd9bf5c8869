#include "plan/bound/script.h"

#include "plan/bound/sed.h"

#include <string.h>

/* These languages are searched, not parsed: a word counts inside a string or a comment too, so no
 * quoting can hide it. No pattern goes back over more than it has just read. */

/* awk starts programs by system() and by pipes. gawk also calls any function by "@". */
#define AWK_CODE "system\\b|getline|extension\\W*+\\(|ARGV|SYMTAB|@(?![/\"])|\\\\\\r?\\n"

#define SQL_STATEMENT(words) "(?:^|;|\\*/|\\r)[^\\S\\r\\n]*+(?:" words ")\\b"

/* A backslash command but those that list things, and SQL that makes the server start a program,
 * load a library or run a function's body. */
#define PSQL_CODE                                                                                  \
    "^\\h*+\\\\(?!(?:d\\w*+|[altx]|list|conninfo|timing)\\+?(?: [\\w.*\"]++)?$)|" SQL_STATEMENT(   \
        "do|load")
#define PSQL_COPY "\\bcopy\\b"
#define PSQL_PROGRAM "program\\b"
#define PSQL_DEFINE "\\b(?:create|alter)\\b"
#define PSQL_DEFINED "\\b(?:function|procedure)\\b|_command\\b|_librar|\\bu&"

/* The client's own commands, in their long and their short form, and the server's plug-ins. */
#define MYSQL_CODE                                                                                 \
    "\\\\[!.Ped]|\\\\g\\s*+\\w|\\bsoname\\b|" SQL_STATEMENT("system|source|pager|edit|delimiter")

#define SQLITE_CODE                                                                                \
    "^\\h*+\\.(?!(?:backup|databases|dbinfo|dump|exit|fullschema|headers?|indexes|mode|quit|"      \
    "schema|separator|tables|timeout|width)\\b)|load_extension|\\bedit[]\"'`]?\\s*+[(/-]"

#define PLAIN_SSH                                                                                  \
    "\\Assh(?: -p ?\\d++| -i [\\w/.~-]++| -o "                                                     \
    "(?:BatchMode|ConnectTimeout|StrictHostKeyChecking)=[\\w-]++){0,8}\\z"

static gboolean finds(const char *pattern, GRegexCompileFlags flags, const char *script)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, flags | G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GError) error = NULL;

    return g_regex_match_full(regex, script, -1, 0, 0, NULL, &error) || error;
}

static gboolean finds_sql(const char *pattern, const char *script)
{
    return finds(pattern, G_REGEX_CASELESS, script);
}

typedef enum {
    IN_PRINT = 1 << 0,
    IN_STRING = 1 << 1,
    IN_ESCAPE = 1 << 2,
    ASTRAY = 1 << 3, /* after a slash or a hash sign, which awks read in different ways */
} AwkPlace;

static guint advance_awk(guint places, char next)
{
    guint after = (places & ASTRAY) | (places & IN_ESCAPE ? IN_STRING : 0);

    if (places & IN_STRING)
        after |= next == '\\' ? IN_ESCAPE : next == '"' ? IN_PRINT : IN_STRING;
    if ((places & IN_PRINT) && next != ';' && next != '}')
        after |= next == '"' ? IN_STRING : next == '/' || next == '#' ? ASTRAY : IN_PRINT;
    return after;
}

/* Whether output can go to a pipe or a file. Any "print" may begin a statement, so this follows
 * all of them at once. */
static gboolean redirects_awk_output(const char *script)
{
    guint places = 0;

    for (const char *at = script; *at; at++) {
        if (at[0] == '|' && at[1] == '|')
            places = advance_awk(places, *at++);
        else if ((*at == '|' || *at == '>') && (places & (IN_PRINT | ASTRAY)))
            return TRUE;
        places = advance_awk(places, *at);
        if (strncmp(at, "print", strlen("print")) == 0)
            places |= IN_PRINT;
    }
    return FALSE;
}

gboolean pb_script_runs_code(PbLanguage language, const char *script)
{
    switch (language) {
    case PB_LANGUAGE_SED:
        return pb_sed_runs_code(script);
    case PB_LANGUAGE_AWK:
        return finds(AWK_CODE, 0, script) || redirects_awk_output(script);
    case PB_LANGUAGE_PSQL:
        return finds_sql(PSQL_CODE, script) ||
               (finds_sql(PSQL_COPY, script) && finds_sql(PSQL_PROGRAM, script)) ||
               (finds_sql(PSQL_DEFINE, script) && finds_sql(PSQL_DEFINED, script));
    case PB_LANGUAGE_MYSQL:
        return finds_sql(MYSQL_CODE, script);
    case PB_LANGUAGE_SQLITE:
        return finds_sql(SQLITE_CODE, script);
    case PB_LANGUAGE_REMOTE_SHELL:
        return !g_regex_match_simple(PLAIN_SSH, script, G_REGEX_RAW, 0);
    case PB_LANGUAGE_NONE:
        break;
    }
    return TRUE;
}
