#include "shell-world.h"

#include "base/lookup.h"
#include "base/text.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"
#include "plan/language/request.h"
#include "plan/language/tree.h"

#include <string.h>
#include <unistd.h>

static const struct {
    const char *path;
    PbPathKind kind;
} files[] = {
    {"/", PB_PATH_DIRECTORY},
    {"/proc/1/root", PB_PATH_DIRECTORY},
    {"/tmp", PB_PATH_DIRECTORY},
    {"/root", PB_PATH_DIRECTORY},
    {"/var/lib/postgresql", PB_PATH_DIRECTORY},
    {"/home", PB_PATH_DIRECTORY},
    {"/home/alice", PB_PATH_DIRECTORY},
    {"/home/alice/b.txt", PB_PATH_OTHER},
    {"/home/alice/a.txt", PB_PATH_OTHER},
    {"/home/alice/.hidden.txt", PB_PATH_OTHER},
    {"/home/alice/link", PB_PATH_DIRECTORY},
    {"/home/alice/bin", PB_PATH_DIRECTORY},
    {"/home/alice/bin/mine", PB_PATH_PROGRAM},
    {"/usr/bin", PB_PATH_DIRECTORY},
    {"/usr/local/bin", PB_PATH_DIRECTORY},
    {"/usr/bin/bash", PB_PATH_PROGRAM},
    {"/usr/bin/sh", PB_PATH_PROGRAM},
    {"/usr/bin/id", PB_PATH_PROGRAM},
    {"/usr/bin/ls", PB_PATH_PROGRAM},
    {"/usr/bin/which", PB_PATH_PROGRAM},
    {"/usr/sbin/nginx", PB_PATH_PROGRAM},
    {"/usr/bin/uname", PB_PATH_PROGRAM},
    {"/usr/bin/dpkg", PB_PATH_PROGRAM},
    {"/usr/bin/nproc", PB_PATH_PROGRAM},
    {"/usr/bin/hostname", PB_PATH_PROGRAM},
    {"/usr/bin/whoami", PB_PATH_PROGRAM},
    {"/usr/bin/seq", PB_PATH_PROGRAM},
    {"/usr/bin/basename", PB_PATH_PROGRAM},
    {"/usr/bin/dirname", PB_PATH_PROGRAM},
};

static PbPathKind inspect(const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path + strspn(path, "/"), "/");

    if (g_str_has_prefix(plain, "/root/"))
        return PB_PATH_HIDDEN;
    if (strstr(path, "missing"))
        return PB_PATH_MISSING;
    /* Each letter is a program, of which nothing else is known. */
    if (g_pattern_match_simple("/usr/bin/?", path))
        return PB_PATH_PROGRAM;
    if (g_str_equal(plain, "/home/alice/latin") || g_str_equal(plain, "/home/alice/caf\xe9"))
        return PB_PATH_DIRECTORY;
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        if (g_str_equal(files[i].path, plain) &&
            (files[i].kind == PB_PATH_DIRECTORY || !g_str_has_suffix(path, "/")))
            return files[i].kind;
    }
    return PB_PATH_MISSING;
}

static GStrv list(const char *directory)
{
    g_autofree char *plain = g_canonicalize_filename(directory + strspn(directory, "/"), "/");
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (g_str_has_prefix(plain, "/root"))
        return NULL;
    for (gsize i = 1; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *parent = g_path_get_dirname(files[i].path);

        if (g_str_equal(parent, plain))
            g_strv_builder_add(names, strrchr(files[i].path, '/') + 1);
    }
    return g_strv_builder_end(names);
}

/* ~/link leads to /tmp. */
static char *resolve(const char *path)
{
    static const char link[] = "/home/alice/link";
    g_autofree char *real = g_str_has_prefix(path, link)
                                ? g_strconcat("/tmp", path + strlen(link), NULL)
                                : g_strdup(path);

    return strstr(real, "missing") ? NULL : g_canonicalize_filename(real, "/");
}

static char *read_link(const char *path)
{
    if (g_str_equal(path, "/proc/1/root"))
        return g_strdup("/");
    if (g_str_equal(path, "/home/alice/latin"))
        return g_strdup("caf\xe9");
    return g_str_equal(path, "/home/alice/link") ? g_strdup("/tmp") : NULL;
}

static char *get_search_path(void)
{
    return g_strdup(PB_DEFAULT_PATH);
}

static gboolean permits(const char *user, const char *directory, int mode)
{
    if (mode & W_OK)
        return g_str_equal(directory, "/home/alice") || g_str_equal(directory, "/tmp");
    return g_strcmp0(user, "root") == 0 ||
           !g_str_has_prefix(directory, user ? "/home/alice" : "/root");
}

static PbShellAccount *find_account(const char *user)
{
    static const char *const names[] = {"root", "alice", "postgres"};
    static const char *const homes[] = {"/root", "/home/alice", "/var/lib/postgresql"};

    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(names[i], user ? user : "alice")) {
            const PbShellAccount account = {g_strdup(names[i]), g_strdup(homes[i]),
                                            g_strdup("/bin/bash"), i, i};

            return g_memdup2(&account, sizeof account);
        }
    }
    return NULL;
}

static char *get_secret_names(void)
{
    return g_strdup("SITE_SECRET");
}

static char *read_public(const char *path)
{
    return g_str_equal(path, "/etc/os-release")
               ? g_strdup("ID=debian\nVERSION_ID=\"13\"\nVERSION_CODENAME=trixie\n")
               : NULL;
}

/* lsb_release is not installed. */
static char *ask(const char *const *argv)
{
    static const char *const answers[][2] = {
        {"uname", "Linux\n"},
        {"uname -m", "x86_64\n"},
        {"uname -r", "6.12.0\n"},
        {"uname -n", "host\n"},
        {"hostname", "host\n"},
        {"nproc", "4\n"},
        {"dpkg --print-architecture", "amd64\n"},
    };
    g_autofree char *line = g_strjoinv(" ", (char **)argv);

    for (gsize i = 0; i < G_N_ELEMENTS(answers); i++) {
        if (g_str_equal(answers[i][0], line))
            return g_strdup(answers[i][1]);
    }
    return NULL;
}

PbShellOptions pbt_shell_options(void)
{
    static const PbShellWorld world = {inspect,     list,         resolve,         read_link,
                                       permits,     find_account, get_search_path, get_secret_names,
                                       read_public, ask};
    static const char *const environment[] = {
        "HOME=/home/alice", "PATH=/usr/bin", "USER=alice", "TOKEN=secret",
        "TWO=a  b",         "EMPTY=",        NULL};

    return (PbShellOptions){
        .cwd = "/home/alice", .umask = 022, .environment = environment, .world = &world};
}

/* ${name} for a value, and {function arguments} for a call, except that a join is just its pieces.
 */
static void append_expression(GString *out, JsonNode *expression, gboolean quotes)
{
    JsonObject *object =
        JSON_NODE_HOLDS_OBJECT(expression) ? json_node_get_object(expression) : NULL;
    g_autoptr(GList) names = object ? json_object_get_members(object) : NULL;
    JsonNode *inner = names ? json_object_get_member(object, names->data) : expression;
    JsonArray *items = JSON_NODE_HOLDS_ARRAY(inner) ? json_node_get_array(inner) : NULL;
    const gboolean is_call = names && !g_str_equal(names->data, "join");

    if (!items && names)
        g_string_append_printf(out, "${%s}", json_node_get_string(inner));
    else if (!items && !json_node_get_string(inner))
        g_string_append_printf(out, "%d", (int)json_node_get_int(inner));
    else if (!items && quotes)
        pb_text_append_word(out, json_node_get_string(inner), PB_TEXT_PLAIN);
    else if (!items)
        g_string_append(out, json_node_get_string(inner));
    if (items && is_call)
        g_string_append_printf(out, "{%s", (const char *)names->data);
    for (guint i = 0; items && i < json_array_get_length(items); i++) {
        g_string_append(out, is_call || (i > 0 && !names) ? " " : "");
        append_expression(out, json_array_get_element(items, i), is_call || !names);
    }
    g_string_append(out, items && is_call ? "}" : "");
}

static void append_members(GString *out, JsonObject *object)
{
    static const char *const shown[] = {
        "stream", "to",    "path",   "mode", "text",  "dir",  "as",   "name",   "names", "key",
        "value",  "shell", "script", "mask", "words", "that", "code", "status", "label", "expect"};

    for (gsize i = 0; object && i < G_N_ELEMENTS(shown); i++) {
        if (json_object_has_member(object, shown[i]))
            append_expression(
                g_string_append(out, g_str_equal(shown[i], "expect") ? " expect " : " "),
                json_object_get_member(object, shown[i]), FALSE);
    }
}

/* `op members(children)`, and a step as its command line, without the directory of a letter. */
static void abbreviate(GString *out, JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);

    if (json_object_has_member(node, "argv")) {
        g_autoptr(GString) line = g_string_new(NULL);
        g_autoptr(GRegex) letter =
            g_regex_new("/usr/bin/(?=\\w\\b)|/\\S*/(?=read-settings)", 0, 0, NULL);
        g_autofree char *short_line = NULL;

        append_expression(line, json_object_get_member(node, "argv"), TRUE);
        short_line = g_regex_replace_literal(letter, line->str, -1, 0, "", 0, NULL);
        g_string_append(out, short_line);
        return;
    }
    g_string_append(out, pb_lookup_string(node, "op"));
    append_members(out, node);
    append_members(out, pb_lookup_object(node, "target"));
    if (json_object_has_member(node, "pipefail"))
        g_string_append(out, " last");
    for (guint i = 0; i < children->len; i++) {
        g_string_append(out, i ? ", " : "(");
        abbreviate(out, children->pdata[i]);
    }
    g_string_append(out, children->len ? ")" : "");
}

char *pbt_shell_abbreviate(const char *script, const PbShellOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonObject) request = pb_shell_compile(script, options, &error);
    g_autofree char *text = request ? pb_json_object_to_text(request) : NULL;
    g_autoptr(PbRequest) valid =
        text ? pb_request_new(text, strlen(text),
                              (const char *[]){PB_SECRET_MARK "SITE_SECRET", NULL}, &error)
             : NULL;
    GString *out;

    if (!valid)
        return g_strconcat(request ? "invalid: " : "!", error->message, NULL);
    out = g_string_new(json_object_has_member(request, "ask") ? "unasked " : "");
    abbreviate(out, pb_lookup_object(request, "plan"));
    return g_string_free(out, FALSE);
}

void pbt_shell_check(const PbtShellCase *cases, const PbShellOptions *options)
{
    for (const PbtShellCase *at = cases; at->script; at++) {
        g_autofree char *found = pbt_shell_abbreviate(at->script, options);

        if (*at->expected == '!' ? *found != '!' || !strstr(found, at->expected + 1)
                                 : !g_str_equal(found, at->expected)) {
            g_test_message("script: %s\nwanted: %s\n found: %s", at->script, at->expected, found);
            g_test_fail();
        }
    }
}

void pbt_shell_test_cases(gconstpointer cases)
{
    const PbShellOptions options = pbt_shell_options();

    pbt_shell_check(cases, &options);
}
