/* Each limit of a request, at its edge and one past it. The numbers are the manual's. */
#include "plan/language/bounds.h"
#include "tests/unit/plans.h"

#include <string.h>

#define DO "'do':" PBT_RUN

static void assert_edge(char *(*make)(gsize), gsize limit, const char *message)
{
    g_autofree char *at = make(limit);
    g_autofree char *past = make(limit + 1);

    pbt_plan_assert_valid("%s", at);
    pbt_plan_assert_too_large(message, "%s", past);
}

static char *surround(const char *before, const char *piece, const char *separator, gsize count,
                      const char *after)
{
    g_autofree char *middle = pbt_repeat(piece, separator, count);

    return g_strconcat(before, middle, after, NULL);
}

static char *pad_request(gsize bytes)
{
    g_autofree char *padding = g_strnfill(bytes - strlen(PBT_RUN), ' ');

    return g_strconcat(PBT_RUN, padding, NULL);
}

static void test_request_size(void)
{
    assert_edge(pad_request, 1048576, "the request is larger than 1048576 bytes*");
}

static char *nest(const char *opening, const char *closing, gsize depth)
{
    g_autofree char *inner = surround("{'plan':", opening, "", depth - 1, PBT_RUN);

    return surround(inner, closing, "", depth - 1, "}");
}

static char *nest_lists(gsize depth)
{
    return nest("{'op':'seq','steps':[", "]}", depth);
}

static char *nest_cleanups(gsize depth)
{
    return nest("{'op':'finally'," DO ",'cleanup':", "}", depth);
}

static void test_depth(void)
{
    assert_edge(nest_lists, 32, "/plan/steps/0/*: more than 32 nodes deep*");
    assert_edge(nest_cleanups, 32, "/plan/cleanup/*: more than 32 nodes deep*");
}

static char *list_steps(gsize nodes)
{
    return surround("{'op':'each','steps':[", PBT_RUN, ",", nodes - 1, "]}");
}

static char *list_stages(gsize nodes)
{
    return surround("{'pipeline':[", "['a']", ",", nodes - 1, "]}");
}

static void test_nodes(void)
{
    assert_edge(list_steps, 1024, "/steps/1023: more than 1024 nodes*");
    assert_edge(list_stages, 1024, "/pipeline/1023: more than 1024 nodes*");
}

static char *make_argument(gsize bytes)
{
    return surround("{'op':'run','argv':['a','é", "a", "", bytes - strlen("é"), "']}");
}

static char *make_script(gsize bytes)
{
    return surround("{'op':'system','script':'", "a", "", bytes, "'}");
}

static char *make_variable(gsize bytes)
{
    return surround("{'plan':" PBT_RUN ",'env':{'TZ':'", "a", "", bytes - strlen("TZ="), "'}}");
}

static void test_one_argument(void)
{
    assert_edge(make_argument, 131071, "/argv/1: longer than 131071 bytes*");
    assert_edge(make_script, 131071, "/script: longer than 131071 bytes*");
    assert_edge(make_variable, 131071, "/env/TZ: *longer than 131071 bytes*");
}

static char *make_directory(gsize bytes)
{
    return surround("{'plan':" PBT_RUN ",'cwd':'/", "a", "", bytes - 1, "'}");
}

static char *make_joined_file(gsize bytes)
{
    return surround("{'plan':{'op':'with-stdin-from','path':'f'," DO "},'cwd':'/", "a", "",
                    bytes - strlen("//f"), "'}");
}

static char *make_joined_program(gsize bytes)
{
    return surround("{'pipeline':[['./p']],'cwd':'/", "a", "", bytes - strlen("//p"), "'}");
}

static void test_paths(void)
{
    assert_edge(make_directory, 4095, "/cwd: longer than 4095 bytes*");
    assert_edge(make_joined_file, 4095, "/plan: *a path is longer than 4095 bytes*");
    assert_edge(make_joined_program, 4095, "/pipeline/0: *a path is longer than 4095 bytes*");
}

/* Each level would add its length to every path beneath it. */
static void test_an_overlong_directory_grows_no_further(void)
{
    g_autofree char *name = g_strnfill(PB_MAX_PATH_BYTES, 'a');
    const char *argv[] = {"./p", NULL};
    g_autoptr(PbNode) root = pb_node_new(PB_OP_RUN, NULL);

    root->words = g_memdup2(argv, sizeof argv);
    for (int depth = 1; depth < PB_MAX_NODE_DEPTH; depth++) {
        PbNode *around = pb_node_new(PB_OP_CHDIR, NULL);

        around->path = name;
        g_ptr_array_add(around->children, root);
        root = around;
    }

    g_autoptr(PbCompiled) compiled = pb_compile(root);
    const gsize length = strlen(g_array_index(compiled->steps, PbCompiledStep, 0).path);
    g_assert_cmpuint(length, >, PB_MAX_PATH_BYTES);
    g_assert_cmpuint(length, <=, 2 * PB_MAX_PATH_BYTES + 1);
}

/* 128 steps share one variable. Each counts "/", an empty path, "a" and "TZ=", with their NULs. */
static char *expand_to(gsize bytes)
{
    const gsize each = 65536;
    g_autofree char *value = g_strnfill(each - 9, 'v');
    g_autofree char *stages = pbt_repeat("['a']", ",", 127);
    g_autofree char *more = g_strnfill(bytes - 128 * each, 'a');

    return g_strdup_printf("{'env':{'TZ':'%s'},'pipeline':[%s,['a%s']]}", value, stages, more);
}

static void test_steps_spelled_out(void)
{
    assert_edge(expand_to, 8388608, "/pipeline/127: *more than 8388608 bytes*");
}

static void test_claims_and_ids_count_characters(void)
{
    static const struct {
        const char *member;
        gsize most;
    } TEXTS[] = {{"reason", 500}, {"label", 500}, {"id", 256}};

    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autofree char *text = pbt_repeat("語", "", TEXTS[i].most);

        pbt_plan_assert_valid("{'plan':" PBT_RUN ",'%s':'%s'}", TEXTS[i].member, text);
        pbt_plan_assert_invalid("/*: must have * characters", "{'plan':" PBT_RUN ",'%s':'%sa'}",
                                TEXTS[i].member, text);
    }
    pbt_plan_assert_invalid("/id: must have 1 to 256*", "{'plan':" PBT_RUN ",'id':''}");
}

/* `before` and `after` surround the number. */
static void assert_range(const char *before, const char *after, const char *too_small,
                         const char *least, const char *most, const char *too_large)
{
    pbt_plan_assert_invalid("/*: must be *", "%s%s%s", before, too_small, after);
    pbt_plan_assert_valid("%s%s%s", before, least, after);
    pbt_plan_assert_valid("%s%s%s", before, most, after);
    pbt_plan_assert_invalid("/*: must be *", "%s%s%s", before, too_large, after);
}

static void test_numbers(void)
{
    assert_range("{'plan':" PBT_RUN ",'timeout':", "}", "0", "1", "2592000", "2592001");
    assert_range("{'op':'with-accepted-exit-codes'," DO ",'codes':[", "]}", "-1", "0", "255",
                 "256");
    assert_range("{'op':'limits'," DO ",'seconds':", "}", "0", "1", "2592000", "2592001");
    assert_range("{'op':'limits'," DO ",'tasks':", "}", "0", "1", "4194304", "4194305");
    assert_range("{'op':'limits'," DO ",'cpu_percent':", "}", "0", "1", "1000000", "1000001");
    assert_range("{'op':'limits'," DO ",'memory':", "}", "1048575", "1048576",
                 "9223372036854775807", "1e19");
    assert_range("{'op':'limits'," DO ",'memory':'", "'}", "1023K", "1024K", "8388607T",
                 "8388608T");
    pbt_plan_assert_invalid("top level: sets no limit*", "{'op':'limits'," DO "}");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bounds/request-size", test_request_size);
    g_test_add_func("/bounds/depth", test_depth);
    g_test_add_func("/bounds/nodes", test_nodes);
    g_test_add_func("/bounds/one-argument", test_one_argument);
    g_test_add_func("/bounds/paths", test_paths);
    g_test_add_func("/bounds/an-overlong-directory-grows-no-further",
                    test_an_overlong_directory_grows_no_further);
    g_test_add_func("/bounds/steps-spelled-out", test_steps_spelled_out);
    g_test_add_func("/bounds/claims-and-ids-count-characters",
                    test_claims_and_ids_count_characters);
    g_test_add_func("/bounds/numbers", test_numbers);
    return g_test_run();
}
