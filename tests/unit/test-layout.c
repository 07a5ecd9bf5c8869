/* The sources keep the layout that docs/code.md describes. */
#include <glib.h>
#include <string.h>

#define PLAN                                                                                       \
    "broker/plan/show > broker/plan/bound > broker/plan/language > broker/base > broker/common"

/* A folder includes only from those after it. Folders joined by a space do not know each other. */
static const char *const LADDERS[] = {
    "broker > broker/api > broker/job > "
    "broker/execute broker/authorize broker/resolve broker/audit > "
    "broker/store > broker/bus > broker/config > broker/spawn > " PLAN,

    "agent-client > agent-client/commands > "
    "agent-client/mcp agent-client/console agent-client/window agent-client/sudo "
    "agent-client/doctor agent-client/audit > "
    "agent-client/setup > agent-client/terminal > agent-client/request > "
    "agent-client/shell/compile > agent-client/shell/expand > agent-client/shell/model > "
    "agent-client/shell/syntax > agent-client/connection > " PLAN,

    "broker/helpers > broker/common",
};

static GHashTable *sources; /* path -> text */

static void read_sources(const char *folder)
{
    g_autofree char *whole = g_test_build_filename(G_TEST_DIST, "..", "..", folder, NULL);
    g_autoptr(GDir) directory = g_dir_open(whole, 0, NULL);

    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *file = g_build_filename(whole, name, NULL);
        char *text;

        if (!g_str_has_suffix(name, ".c") && !g_str_has_suffix(name, ".h")) {
            read_sources(path);
            continue;
        }
        g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
        g_hash_table_insert(sources, g_steal_pointer(&path), text);
    }
}

/* Calls `check` with the first group of each match in the file. */
typedef void (*Check)(const char *path, const char *match, gpointer data);

static guint check_file(const char *path, const GRegex *regex, Check check, gpointer data)
{
    g_autoptr(GMatchInfo) info = NULL;
    guint count = 0;

    g_regex_match(regex, g_hash_table_lookup(sources, path), 0, &info);
    for (; g_match_info_matches(info); g_match_info_next(info, NULL), count++) {
        g_autofree char *match = g_match_info_fetch(info, 1);

        check(path, match, data);
    }
    return count;
}

static void check_all(const char *pattern, Check check, gpointer data)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(sources, NULL);
    guint count = 0;

    for (gsize i = 0; paths[i]; i++)
        count += check_file(paths[i], regex, check, data);
    g_assert_cmpuint(count, >, 0);
}

#define COMPLAIN(...) (g_test_message(__VA_ARGS__), g_test_fail())

/* The build makes these two. */
#define INCLUDE "^#include \"(?!build-config|dbus/interfaces)(.*)\""

/* Every way to name a header but from the top of the tree, or of broker/, gives a wrong path. */
static char *locate(const char *include)
{
    return g_strconcat(g_str_has_prefix(include, "agent-client/") ? "" : "broker/", include, NULL);
}

static char *get_folder(const char *path)
{
    return g_str_has_prefix(path, "broker/helpers/") ? g_strdup("broker/helpers")
                                                     : g_path_get_dirname(path);
}

static int find_rung(const char *ladder, const char *folder)
{
    g_auto(GStrv) words = g_strsplit(ladder, " ", -1);
    int rung = 0;

    for (gsize i = 0; words[i]; i++) {
        if (g_str_equal(words[i], folder))
            return rung;
        rung += g_str_equal(words[i], ">");
    }
    return -1;
}

static void check_direction(const char *path, const char *include, gpointer unused)
{
    g_autofree char *header = locate(include);
    g_autofree char *from = get_folder(path);
    g_autofree char *to = get_folder(header);
    gboolean allowed = FALSE;

    for (gsize i = 0; i < G_N_ELEMENTS(LADDERS); i++) {
        const int rung = find_rung(LADDERS[i], from);

        allowed |= rung >= 0 && (g_str_equal(from, to) || find_rung(LADDERS[i], to) > rung);
    }
    if (!allowed || !g_hash_table_contains(sources, header))
        COMPLAIN("%s must not include %s", path, include);
}

static void test_includes_point_down(void)
{
    check_all(INCLUDE, check_direction, NULL);
}

/* A source file and its header are one module. */
static const char *get_module(const char *path)
{
    g_autofree char *module = g_strndup(path, strlen(path) - strlen(".c"));

    return g_intern_string(module);
}

typedef struct {
    const char *from;
    const char *to;
} Edge;

static void add_edge(const char *path, const char *include, gpointer edges)
{
    g_autofree char *header = locate(include);
    const Edge edge = {get_module(path), get_module(header)};

    if (edge.from != edge.to)
        g_array_append_val(edges, edge);
}

/* Returns FALSE when every edge that is left lies on a circle, or between two. */
static gboolean remove_loose_ends(GArray *edges)
{
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ends = g_hash_table_new(NULL, NULL);
    const guint before = edges->len;

    for (guint i = 0; i < edges->len; i++) {
        g_hash_table_add(starts, (gpointer)g_array_index(edges, Edge, i).from);
        g_hash_table_add(ends, (gpointer)g_array_index(edges, Edge, i).to);
    }
    for (guint i = edges->len; i-- > 0;) {
        const Edge edge = g_array_index(edges, Edge, i);

        if (!g_hash_table_contains(starts, edge.to) || !g_hash_table_contains(ends, edge.from))
            g_array_remove_index_fast(edges, i);
    }
    return edges->len < before;
}

static void test_no_module_depends_on_itself(void)
{
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));

    check_all(INCLUDE, add_edge, edges);
    while (remove_loose_ends(edges))
        continue;
    for (guint i = 0; i < edges->len; i++)
        COMPLAIN("in a circle: %s includes %s", g_array_index(edges, Edge, i).from,
                 g_array_index(edges, Edge, i).to);
}

#define DEFINITION "^(?!static)\\w[^\\n(;]*[ *](pb_\\w+)\\([^;{]*\\)\\n\\{"

/* Otherwise a shared header would hide a circle. The commands share one, and call no other. */
static void check_declaration(const char *path, const char *function, gpointer unused)
{
    g_autofree char *own = g_strconcat(get_module(path), ".h", NULL);
    g_autofree char *call = g_strconcat(function, "(", NULL);
    const char *header = g_hash_table_lookup(sources, own);

    if (!g_str_has_prefix(function, "pb_command_") && !(header && strstr(header, call)))
        COMPLAIN("%s belongs in %s", function, own);
}

static void test_a_function_is_declared_in_its_own_header(void)
{
    check_all(DEFINITION, check_declaration, NULL);
}

static void check_name(const char *path, const char *name, gpointer homes)
{
    const char *other = g_hash_table_lookup(homes, name);

    if (other && other != get_module(path))
        COMPLAIN("%s is defined by both %s and %s", name, other, get_module(path));
    g_hash_table_insert(homes, g_strdup(name), (gpointer)get_module(path));
}

static void test_a_name_means_one_thing(void)
{
    static const char *const PATTERNS[] = {
        DEFINITION,
        "^(?:\\} |struct )(Pb\\w+)(?:;| \\{)",
        "^typedef [^\\n(]*\\(\\*(Pb\\w+)\\)",
        "^#define (PB_\\w+)",
        "^    (PB_\\w+)(?: =|,)",
    };
    g_autoptr(GHashTable) homes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(PATTERNS); i++)
        check_all(PATTERNS[i], check_name, homes);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    sources = g_hash_table_new(g_str_hash, g_str_equal);
    read_sources("broker");
    read_sources("agent-client");
    g_test_add_func("/layout/includes-point-down", test_includes_point_down);
    g_test_add_func("/layout/no-module-depends-on-itself", test_no_module_depends_on_itself);
    g_test_add_func("/layout/a-function-is-declared-in-its-own-header",
                    test_a_function_is_declared_in_its_own_header);
    g_test_add_func("/layout/a-name-means-one-thing", test_a_name_means_one_thing);
    return g_test_run();
}
