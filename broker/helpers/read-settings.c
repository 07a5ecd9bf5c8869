/* Reads a file of shell assignments for a compiled `source`, with the rights of its step. It runs
 * nothing, trusts nothing about the file, and quotes none of it in a message.
 *
 *   read-settings FILE [NAME | !NAME]...   checks the file
 *   read-settings --print FILE NAME        prints "=" and the value, if the file sets it
 *   read-settings --returns FILE           succeeds if a script gets no further than its first
 *                                          command, which asks whether the shell is interactive
 *
 * The check ends with 1 if the file cannot be opened, and with 126 if it holds anything but
 * assignments or sets a !NAME. It warns of an exported variable that is not among the names. */
#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 1024 * 1024,
    MAX_SETTINGS = 4096,
    MAX_MESSAGE_BYTES = 256,
    STATUS_NOT_SETTINGS = 126,
};

typedef struct {
    const char *name;
    const char *value; /* NULL if it is only exported */
    bool exported;
} Setting;

static char text[MAX_FILE_BYTES + 1];
static char strings[2 * MAX_FILE_BYTES];
static size_t used;
static Setting settings[MAX_SETTINGS];
static size_t count;
static const char *path;
static const char *at = text;
static bool quiet;

static _Noreturn void stop(const char *message)
{
    unsigned line = 1;

    for (const char *before = text; before < at; before++)
        line += *before == '\n';
    if (!quiet)
        (void)fprintf(stderr, "source: %s, line %u: %s\n", path, line, message);
    exit(STATUS_NOT_SETTINGS);
}

static _Noreturn void refuse(const char *problem, const char *name)
{
    char message[MAX_MESSAGE_BYTES];

    (void)snprintf(message, sizeof message,
                   "%s%.64s; a plan reads only plain assignments, so write this into the script",
                   problem, name);
    stop(message);
}

static void put(const char *bytes, size_t length)
{
    if (length > sizeof strings - used)
        refuse("the values are too long", "");
    memcpy(strings + used, bytes, length);
    used += length;
}

static size_t measure_name(const char *start)
{
    size_t length = 0;

    while (start[length] == '_' || isalpha((unsigned char)start[length]) ||
           (length > 0 && isdigit((unsigned char)start[length])))
        length++;
    return length;
}

static const char *find(const char *name, size_t length)
{
    for (size_t i = count; i-- > 0;) {
        if (settings[i].value && strncmp(settings[i].name, name, length) == 0 &&
            !settings[i].name[length])
            return settings[i].value;
    }
    if (length == strlen("HOME") &&
        (strncmp(name, "HOME", length) == 0 || strncmp(name, "USER", length) == 0))
        return getenv(*name == 'H' ? "HOME" : "USER");
    return NULL;
}

static void put_variable(const char *name, size_t length)
{
    const char *value = find(name, length);

    if (!value)
        refuse("this uses a variable that the file does not set", "");
    put(value, strlen(value));
}

/* From after a dollar sign. */
static void read_dollar(bool quoted)
{
    const bool braced = *at == '{';
    const size_t length = measure_name(at + braced);

    if (length == 0 && (strchr(" \t\n/%:.,=+", *at) || (quoted && *at == '"'))) {
        put("$", 1);
        return;
    }
    if (length == 0 || (braced && at[1 + length] != '}') || (!braced && at[length] == '\\'))
        refuse("this use of $ is not just a variable", "");
    put_variable(at + braced, length);
    at += length + (braced ? 2 : 0);
}

/* One character, escape or variable, outside single quotes. */
static void read_piece(bool quoted)
{
    const char first = *at++;

    if (first == '`')
        refuse("this runs a command", "");
    if (first == '$')
        read_dollar(quoted);
    else if (first == '\\' && *at == '\n')
        at++;
    else if (first == '\\' && *at && (!quoted || strchr("$`\\\"", *at)))
        put(at++, 1);
    else
        put(&first, 1);
}

static void read_quoted(void)
{
    const char quote = *at++;

    while (*at && *at != quote) {
        if (quote == '"')
            read_piece(true);
        else
            put(at++, 1);
    }
    if (!*at++)
        refuse("a quote is never closed", "");
}

static const char *read_value(void)
{
    const char *value = strings + used;

    for (bool expands_home = true; !strchr(" \t\n;", *at); expands_home = at[-1] == ':') {
        if (strchr("|&()<>", *at) || (expands_home && *at == '~' && !strchr("/: \t\n;", at[1])))
            refuse("this is not a plain assignment", "");
        if (expands_home && *at == '~' && at++)
            put_variable("HOME", strlen("HOME"));
        else if (*at == '\'' || *at == '"')
            read_quoted();
        else
            read_piece(false);
    }
    put("", 1);
    return value;
}

static void read_setting(bool exported)
{
    const size_t length = measure_name(at);
    Setting setting = {strings + used, NULL, exported};

    if (length == 0 || (at[length] != '=' && !(exported && strchr(" \t\n;", at[length]))))
        refuse("this is not an assignment", "");
    if (count == MAX_SETTINGS)
        refuse("there are too many assignments", "");
    put(at, length);
    put("", 1);
    at += length;
    if (*at == '=' && at++)
        setting.value = read_value();
    settings[count++] = setting;
}

static bool is_among(const char *name, const char *mark, char *const *names)
{
    for (; *names; names++) {
        if (strncmp(*names, mark, strlen(mark)) == 0 && strcmp(*names + strlen(mark), name) == 0)
            return true;
    }
    return false;
}

static void check_setting(const Setting *setting, char *const *names)
{
    const bool is_shells =
        strcmp(setting->name, "PATH") == 0 || strcmp(setting->name, "IFS") == 0 ||
        strcmp(setting->name, "CDPATH") == 0 || strcmp(setting->name, "HOME") == 0;
    const char *value = setting->value;

    if (value && (is_shells || is_among(setting->name, "!", names)))
        refuse("the plan was made with another value of ", setting->name);
    /* A capture would lose it. */
    if (value && *value && value[strlen(value) - 1] == '\n' && is_among(setting->name, "", names))
        refuse("a line break ends the value of ", setting->name);
    if (setting->exported && !quiet && !is_among(setting->name, "", names))
        (void)fprintf(
            stderr, "source: %s exports %s, which steps get only if the script says `export %s`\n",
            path, setting->name, setting->name);
}

static void read_settings(char *const *names)
{
    bool exports = false;

    for (at += strspn(at, " \t"); *at; at += strspn(at, " \t")) {
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (*at == '\n' || *at == ';') {
            exports = false;
            at++;
        } else if (!exports && strncmp(at, "export", strlen("export")) == 0 &&
                   isblank((unsigned char)at[strlen("export")])) {
            exports = true;
            at += strlen("export");
        } else {
            read_setting(exports);
            check_setting(&settings[count - 1], names);
        }
    }
}

/* Fills `text` and returns its length. `failure` becomes an errno, or 0. */
static size_t read_file(int *failure)
{
    FILE *file = fopen(path, "re");
    const size_t length = file ? fread(text, 1, MAX_FILE_BYTES, file) : 0;

    *failure = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);
    return length;
}

static bool load(void)
{
    int failure;
    const size_t length = read_file(&failure);

    if (failure && !quiet)
        (void)fprintf(stderr, "source: %s: %s\n", path, strerror(failure));
    if (!failure && (length == MAX_FILE_BYTES || strlen(text) != length))
        stop("this is not a text of less than 1 MiB; save it as UTF-8");
    if (strncmp(text, "\xEF\xBB\xBF", strlen("\xEF\xBB\xBF")) == 0)
        stop("a shell would misread the byte order mark; save the file without it");
    if (strchr(text, '\r')) {
        at = strchr(text, '\r');
        stop("a shell would take this carriage return for text; end lines with LF alone");
    }
    return !failure;
}

static bool returns_at_once(void)
{
    static const char pattern[] = "^([[:blank:]]*(#[^\n]*)?\n)*case \\$- in[[:space:]]+"
                                  "\\*i\\*\\) *;;[[:space:]]+\\*\\) *return *;;[[:space:]]+esac\n";
    regex_t regex;
    int failure;
    bool returns;

    if (read_file(&failure) == 0 || regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    returns = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return returns;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--returns") == 0) {
        path = argv[2];
        return returns_at_once() ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    quiet = argc > 1 && strcmp(argv[1], "--print") == 0;
    if (quiet ? argc != 4 : argc < 2) {
        (void)fputs("Usage: read-settings FILE [NAME | !NAME]...\n"
                    "       read-settings --print FILE NAME\n"
                    "       read-settings --returns FILE\n",
                    stderr);
        return STATUS_NOT_SETTINGS;
    }
    path = argv[1 + quiet];
    if (!load())
        return EXIT_FAILURE;
    read_settings(argv + 2 + quiet);
    for (size_t i = count; quiet && i-- > 0;) {
        if (settings[i].value && strcmp(settings[i].name, argv[3]) == 0)
            return printf("=%s", settings[i].value) < 0 || fflush(stdout) != 0;
    }
    return EXIT_SUCCESS;
}
