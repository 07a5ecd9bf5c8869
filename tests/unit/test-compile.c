/* Compile against a small model, for every tree of nodes up to a size. "-m thorough" adds a node.
 *
 * The compiler hands a context down the tree. The model shares no code with it, and looks up from
 * each step instead. */
#include "plan/show/render.h"
#include "tests/system/harness.h"
#include "tests/unit/plans.h"
#include "tests/unit/read-back.h"

#include <string.h>

enum {
    MOST_NODES = 9,
    NONE = -1,
};

typedef struct {
    PbOp op;
    int children;
    const char *json; /* @ is a child, and # the node's position */
    const char *path;
    const char *name;
    const char *text;
} Symbol;

/* The first JOINS join steps, and the first IDENTITIES also say who runs them. */
enum {
    JOINS = 8,
    IDENTITIES = 11,
};

static const Symbol SYMBOLS[] = {
    {PB_OP_RUN, 0, "'run','argv':['a','#']"},
    {PB_OP_SEQ, 1, "'seq','steps':[@]"},
    {PB_OP_SEQ, 2, "'seq','steps':[@,@]"},
    {PB_OP_ALT, 2, "'alt','steps':[@,@]"},
    {PB_OP_EACH, 2, "'each','steps':[@,@]"},
    {PB_OP_PIPE, 2, "'pipe','stages':[@,@]"},
    {PB_OP_FINALLY, 2, "'finally','do':@,'cleanup':@"},
    {PB_OP_ALT, 3, "'alt','steps':[@,@,@]"},
    {PB_OP_RUN_AS, 1, "'run-as','as':'root','do':@", .name = "root"},
    {PB_OP_RUN_AS, 1, "'run-as','as':'self','do':@"},
    {PB_OP_RUN_AS, 1, "'run-as','as':'user','name':'bob','do':@", .name = "bob"},
    {PB_OP_WRITE_FILE, 0, "'write-file','path':'f','text':'t'", "f", .text = "t"},
    {PB_OP_CHDIR, 1, "'chdir','dir':'d','do':@", "d"},
    {PB_OP_CHDIR, 1, "'chdir','dir':'..','do':@", ".."},
    {PB_OP_SETENV, 1, "'setenv','key':'TZ','value':'a','do':@", NULL, "TZ", "a"},
    {PB_OP_SETENV, 1, "'setenv','key':'TZ','value':'b','do':@", NULL, "TZ", "b"},
    {PB_OP_SETENV, 1, "'setenv','key':'LANG','value':'C','do':@", NULL, "LANG", "C"},
    {PB_OP_REDIRECT, 1, "'redirect','stream':'stdout','target':{'to':'file','path':'f'},'do':@",
     "f"},
    {PB_OP_WITH_STDIN_FROM, 1, "'with-stdin-from','text':'t','do':@", .text = "t"},
    {PB_OP_WITH_ACCEPTED_EXIT_CODES, 1, "'with-accepted-exit-codes','codes':[1],'do':@"},
    {PB_OP_ALLOW_BACKGROUND, 1, "'allow-background','do':@"},
    {PB_OP_LIMITS, 1, "'limits','tasks':1,'do':@"},
    {PB_OP_SANDBOX, 1, "'sandbox','workspace':'w','do':@", "w"},
};

/* Nodes in document order. */
typedef struct Tree Tree;
struct Tree {
    int size;
    const Symbol *symbol[MOST_NODES];
    int parent[MOST_NODES];
    int end[MOST_NODES]; /* the position after its last descendant */
    PbNode *node[MOST_NODES];
    gsize symbols;
    int most;
    void (*check)(const Tree *tree);
};

static const char *const POSITIONS[MOST_NODES] = {"0", "1", "2", "3", "4", "5", "6", "7", "8"};

static int link_nodes(Tree *tree, int at, int parent)
{
    const Symbol *symbol = tree->symbol[at];
    PbNode *node = tree->node[at];
    int next = at + 1;

    node->op = symbol->op;
    node->path = symbol->path;
    node->name = symbol->name;
    node->text = symbol->text;
    node->input = symbol->op == PB_OP_WITH_STDIN_FROM ? PB_INPUT_TEXT : PB_INPUT_NONE;
    node->children->len = 0;
    for (int i = 0; i < symbol->children; i++) {
        g_ptr_array_add(node->children, tree->node[next]);
        next = link_nodes(tree, next, at);
    }
    tree->parent[at] = parent;
    return tree->end[at] = next;
}

/* Returns how many trees it checked. `holes` is how many children are still owed. */
static guint grow(Tree *tree, int size, int holes)
{
    guint count = 0;

    if (holes == 0) {
        tree->size = link_nodes(tree, 0, NONE);
        tree->check(tree);
        return 1;
    }
    for (gsize i = 0; i < tree->symbols; i++) {
        tree->symbol[size] = &SYMBOLS[i];
        if (size + holes + SYMBOLS[i].children <= tree->most)
            count += grow(tree, size + 1, holes - 1 + SYMBOLS[i].children);
    }
    return count;
}

static void check_all(gsize symbols, int most, void (*check)(const Tree *tree), guint expected)
{
    Tree tree = {.symbols = symbols, .most = most + g_test_thorough(), .check = check};

    for (int i = 0; i < MOST_NODES; i++) {
        const char *argv[] = {"a", POSITIONS[i], NULL};

        tree.node[i] = pb_node_new(PB_OP_RUN, NULL);
        tree.node[i]->words = g_memdup2(argv, sizeof argv);
    }

    const guint count = grow(&tree, 0, 1);
    g_test_message("%u trees of up to %d nodes of %zu kinds", count, tree.most, symbols);
    g_assert_true(g_test_thorough() ? count > expected : count == expected);
    for (int i = 0; i < MOST_NODES; i++) {
        tree.node[i]->children->len = 0;
        pb_node_free(tree.node[i]);
    }
}

/* The model */

static int find_above(const Tree *tree, int at, PbOp op)
{
    do
        at = tree->parent[at];
    while (at != NONE && tree->symbol[at]->op != op);
    return at;
}

static const char *model_user(const Tree *tree, int at)
{
    const int run_as = find_above(tree, at, PB_OP_RUN_AS);

    return run_as == NONE ? NULL : tree->symbol[run_as]->name;
}

/* `name` in the directory in force, or with NULL that directory. */
static char *model_path(const Tree *tree, int at, const char *name)
{
    GString *path = g_string_new(NULL);
    int ups = 0;

    for (gboolean top = FALSE;; at = tree->parent[at]) {
        if (name && strcmp(name, "..") == 0)
            ups++;
        else if (name && ups > 0)
            ups--;
        else if (name)
            g_string_prepend_c(g_string_prepend(path, name), '/');
        if (top || tree->parent[at] == NONE)
            break;

        const Symbol *above = tree->symbol[tree->parent[at]];
        top = above->op == PB_OP_SANDBOX;
        name = top ? "workspace" : above->op == PB_OP_CHDIR ? above->path : NULL;
    }
    return g_string_free(path->len ? path : g_string_append_c(path, '/'), FALSE);
}

static const char *model_variable(const Tree *tree, int at, const char *key)
{
    do
        at = find_above(tree, at, PB_OP_SETENV);
    while (at != NONE && strcmp(tree->symbol[at]->name, key) != 0);
    return at == NONE ? NULL : tree->symbol[at]->text;
}

static PbInputSource model_input(const Tree *tree, int at)
{
    for (int above; (above = tree->parent[at]) != NONE; at = above) {
        if (tree->symbol[above]->op == PB_OP_WITH_STDIN_FROM)
            return PB_INPUT_TEXT;
        if (tree->symbol[above]->op == PB_OP_PIPE && at != above + 1)
            return PB_INPUT_PIPE;
    }
    return PB_INPUT_NONE;
}

static gboolean model_is_valid(const Tree *tree)
{
    for (int at = 0; at < tree->size; at++) {
        const PbOp op = tree->symbol[at]->op;
        g_autofree char *file = model_path(tree, at, "f");

        if (find_above(tree, at, PB_OP_SANDBOX) != NONE &&
            (op == PB_OP_RUN_AS || op == PB_OP_SANDBOX ||
             g_strcmp0(model_user(tree, at), "root") == 0 ||
             ((op == PB_OP_REDIRECT || op == PB_OP_WRITE_FILE) &&
              !g_str_has_prefix(file, "/workspace/"))))
            return FALSE;
    }
    return TRUE;
}

/* The comparison */

static void assert_path(const char *path, const Tree *tree, int at, const char *name)
{
    g_autofree char *expected = model_path(tree, at, name);

    g_assert_cmpstr(path, ==, expected);
}

static void assert_context(const PbContext *context, const Tree *tree, int at)
{
    const int sandbox = find_above(tree, at, PB_OP_SANDBOX);
    const char *language = model_variable(tree, at, "LANG");
    const char *zone = model_variable(tree, at, "TZ");
    const char *const *variable = context->environment;

    g_assert_cmpstr(context->user, ==, model_user(tree, at));
    assert_path(context->directory, tree, at, NULL);
    g_assert_true(!language || g_strcmp0(*variable++, "LANG=C") == 0);
    g_assert_true(!zone || g_strcmp0(*variable++, *zone == 'a' ? "TZ=a" : "TZ=b") == 0);
    g_assert_null(*variable);
    g_assert_cmpint(context->input, ==, model_input(tree, at));
    g_assert_cmpint(context->background, ==, find_above(tree, at, PB_OP_ALLOW_BACKGROUND) != NONE);
    if (sandbox == NONE)
        g_assert_null(context->workspace);
    else
        assert_path(context->workspace, tree, sandbox, "w");
}

static void assert_steps_and_files(const PbCompiled *compiled, const Tree *tree)
{
    guint steps = 0;
    guint files = 0;

    for (int at = 0; at < tree->size; at++) {
        const Symbol *symbol = tree->symbol[at];

        if (symbol->children == 0) {
            g_assert_cmpuint(steps, <, compiled->steps->len);
            const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, steps++);

            g_assert_cmpint(step->node->op, ==, symbol->op);
            assert_context(&step->context, tree, at);
            if (symbol->op == PB_OP_RUN)
                g_assert_cmpstrv(step->node->words, ((const char *[]){"a", POSITIONS[at], NULL}));
            else
                assert_path(step->path, tree, at, "f");
        } else if (symbol->op == PB_OP_REDIRECT) {
            g_assert_cmpuint(files, <, compiled->files->len);
            const PbCompiledFile *file = &g_array_index(compiled->files, PbCompiledFile, files++);

            assert_context(&file->context, tree, at);
            assert_path(file->path, tree, at, "f");
        }
    }
    g_assert_true(steps == compiled->steps->len && files == compiled->files->len);
}

static void check_contexts(const Tree *tree)
{
    g_autoptr(PbCompiled) compiled = pb_compile(tree->node[0]);

    assert_steps_and_files(compiled, tree);
}

/* An imaginary run. Bit N of `failing` makes step N fail, and `started` gets a digit a step. */
typedef struct {
    guint failing;
    guint64 started;
} Trace;

static gboolean run_step(Trace *trace, guint step)
{
    trace->started = trace->started * 10 + step + 1;
    return !((trace->failing >> step) & 1);
}

/* Takes in a child's success, and returns whether the next child runs. */
static gboolean join(PbOp op, gboolean child, gboolean *success)
{
    *success = op == PB_OP_PIPE || op == PB_OP_FINALLY ? *success && child : child;
    return op == PB_OP_SEQ ? child : op != PB_OP_ALT || !child;
}

static gboolean run_tree(const Tree *tree, int at, Trace *trace)
{
    gboolean success = TRUE;
    guint step = 0;

    for (int before = 0; before < at; before++)
        step += tree->symbol[before]->children == 0;
    if (tree->symbol[at]->children == 0)
        return run_step(trace, step);
    for (int child = at + 1; child < tree->end[at]; child = tree->end[child]) {
        if (!join(tree->symbol[at]->op, run_tree(tree, child, trace), &success))
            break;
    }
    return success;
}

static gboolean run_flow(const PbFlow *flow, Trace *trace)
{
    static const PbOp OPS[] = {[PB_FLOW_SEQ] = PB_OP_SEQ,
                               [PB_FLOW_ALT] = PB_OP_ALT,
                               [PB_FLOW_EACH] = PB_OP_EACH,
                               [PB_FLOW_PIPE] = PB_OP_PIPE,
                               [PB_FLOW_FINALLY] = PB_OP_FINALLY};
    gboolean success = TRUE;

    if (flow->kind == PB_FLOW_STEP)
        return run_step(trace, flow->first_step);
    g_assert_cmpuint(flow->first_step, ==, pb_flow_child(flow, 0)->first_step);
    g_assert_cmpuint(flow->end_step, ==, pb_flow_child(flow, flow->children->len - 1)->end_step);
    for (guint i = 0; i < flow->children->len; i++) {
        if (!join(OPS[flow->kind], run_flow(pb_flow_child(flow, i), trace), &success))
            break;
    }
    return success;
}

static void check_order(const Tree *tree)
{
    g_autoptr(PbCompiled) compiled = pb_compile(tree->node[0]);

    for (guint failing = 0; failing < 1U << compiled->steps->len; failing++) {
        Trace written = {failing};
        Trace flowing = {failing};

        g_assert_cmpint(run_tree(tree, 0, &written), ==, run_flow(compiled->flow, &flowing));
        g_assert_cmpuint(written.started, ==, flowing.started);
    }
}

static void write_json(GString *out, const Tree *tree, int at)
{
    int child = at + 1;

    g_string_append(out, "{'op':");
    for (const char *letter = tree->symbol[at]->json; *letter; letter++) {
        if (*letter == '@') {
            write_json(out, tree, child);
            child = tree->end[child];
        } else {
            g_string_append_c(out, *letter == '#' ? *POSITIONS[at] : *letter);
        }
    }
    g_string_append_c(out, '}');
}

static void check_from_text(const Tree *tree)
{
    g_autoptr(GString) written = g_string_new(NULL);

    write_json(written, tree, 0);

    g_autofree char *request = pbt_json("%s", written->str);
    g_autoptr(PbPlan) plan = pbt_plan_bind(request, strlen(request), NULL);
    if ((plan != NULL) != model_is_valid(tree))
        g_error("%s should be %s", request, plan ? "refused" : "valid");
    if (!plan)
        return;

    g_autofree char *rendering = pb_render_plan(plan, PB_RENDER_WHOLE);
    assert_steps_and_files(pb_request_get_compiled(pb_plan_get_request(plan)), tree);
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);
        const char *user = step->context->user;

        g_assert_cmpstr(step->account->name, ==, user ? user : "alice");
        g_assert_cmpint(step->escalated, ==, user != NULL);
        if (step->command)
            g_assert_cmpstrv(step->command,
                             ((const char *[]){"/usr/bin/a", step->node->words[1], NULL}));
    }
    pbt_assert_reads_back(plan, rendering);
}

static void test_each_step_keeps_its_argv_and_whole_context(void)
{
    check_all(G_N_ELEMENTS(SYMBOLS), 5, check_contexts, 137290);
}

static void test_each_step_keeps_its_identity_in_larger_trees(void)
{
    check_all(IDENTITIES, 7, check_contexts, 44166);
}

static void test_the_same_steps_run_whichever_fail(void)
{
    check_all(JOINS, 8, check_order, 9407);
}

static void test_what_is_written_is_what_is_bound_and_shown(void)
{
    check_all(G_N_ELEMENTS(SYMBOLS), 4, check_from_text, 8160);
}

static void assert_made_absolute(const char *path, const char *expected)
{
    g_autoptr(PbPlan) plan =
        pbt_plan("{'cwd':'/x/y','plan':{'op':'write-file','path':'%s','text':''}}", path);

    g_assert_cmpstr(pb_plan_get_step(plan, 0)->path, ==, expected);
}

static void test_paths_are_made_absolute_as_text(void)
{
    assert_made_absolute("a", "/x/y/a");
    assert_made_absolute("./a//b/./", "/x/y/a/b");
    assert_made_absolute("../a/../b", "/x/b");
    assert_made_absolute("../../../../a", "/a");
    assert_made_absolute("//a", "/a");
    assert_made_absolute("//../a", "/a");
    assert_made_absolute("///a", "/a");
    assert_made_absolute("//", "/");
    assert_made_absolute(".../..a/a..", "/x/y/.../..a/a..");
    assert_made_absolute("~/$HOME/*", "/x/y/~/$HOME/*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compile/each-step-keeps-its-argv-and-whole-context",
                    test_each_step_keeps_its_argv_and_whole_context);
    g_test_add_func("/compile/each-step-keeps-its-identity-in-larger-trees",
                    test_each_step_keeps_its_identity_in_larger_trees);
    g_test_add_func("/compile/the-same-steps-run-whichever-fail",
                    test_the_same_steps_run_whichever_fail);
    g_test_add_func("/compile/what-is-written-is-what-is-bound-and-shown",
                    test_what_is_written_is_what_is_bound_and_shown);
    g_test_add_func("/compile/paths-are-made-absolute-as-text",
                    test_paths_are_made_absolute_as_text);
    return g_test_run();
}
