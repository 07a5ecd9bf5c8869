#include "agent-client/shell/compile/tidy.h"

#include "agent-client/shell/syntax/vocabulary.h"
#include "base/lookup.h"
#include "plan/language/tree.h"

enum {
    PASSES = 4, /* what one drops can free more for the next */
};

typedef struct {
    const PbScope *scope;
    GHashTable *readers; /* PbCellStore, or a label's PbCell -> how many read it */
    GPtrArray *pending;  /* PbCellStores whose own reading is still to be counted */
    gboolean is_last;
} Tidy;

static JsonObject *simplify(const Tidy *tidy, JsonObject *node, gboolean wants_status);

static const PbMark *get_mark(const Tidy *tidy, JsonObject *node)
{
    static const PbMark none;
    const PbMark *mark = pb_mark_get(tidy->scope->compiler, node);

    return mark ? mark : &none;
}

static gboolean is(JsonObject *node, const char *op)
{
    return pb_lookup_is(node, "op", op);
}

static guint count_readers(const Tidy *tidy, gconstpointer subject)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(tidy->readers, subject));
}

/* Returns whether it is the first. */
static gboolean add_reader(const Tidy *tidy, gpointer subject)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to keep a number in a table */
    return g_hash_table_insert(tidy->readers, subject,
                               GUINT_TO_POINTER(count_readers(tidy, subject) + 1));
}

static void note_term(const Tidy *tidy, const PbTerm *term)
{
    if (term && term->store && add_reader(tidy, term->store))
        g_ptr_array_add(tidy->pending, term->store);
    for (guint i = 0;
         term && !pb_term_has(term, PB_TERM_CLOSED) && i < term->expression.arguments->len; i++)
        note_term(tidy, term->expression.arguments->pdata[i]);
}

static void note_node(const Tidy *tidy, JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const PbMark *mark = get_mark(tidy, node);
    const PbShellDirectory *directory = (const PbShellDirectory *)mark->needs[PB_NEED_DIRECTORY];

    note_term(tidy, mark->term);
    note_term(tidy, directory ? directory->term : NULL);
    if (is(node, "exit") && mark->cells)
        add_reader(tidy, mark->cells->pdata[0]);
    for (guint i = 0; i < children->len; i++)
        note_node(tidy, children->pdata[i]);
}

static void note_readers(const Tidy *tidy, JsonObject *plan)
{
    g_hash_table_remove_all(tidy->readers);
    note_node(tidy, plan);
    while (tidy->pending->len > 0) {
        const PbCellStore *store = g_ptr_array_steal_index(tidy->pending, tidy->pending->len - 1);

        note_term(tidy, store->term);
        if (store->node)
            note_node(tidy, store->node);
        for (guint i = 0; store->inputs && i < store->inputs->len; i++) {
            if (add_reader(tidy, store->inputs->pdata[i]))
                g_ptr_array_add(tidy->pending, store->inputs->pdata[i]);
        }
    }
}

/* The store of a `let` that keeps the status of the node before it, or NULL. */
static const PbCellStore *find_kept_status(const Tidy *tidy, JsonObject *node)
{
    const GPtrArray *stores = get_mark(tidy, node)->stores;
    const PbCellStore *store = stores && stores->len == 1 ? stores->pdata[0] : NULL;

    return store && store->term && pb_term_is(store->term, "status") &&
                   count_readers(tidy, store) > 0
               ? store
               : NULL;
}

static gboolean reads_status(const Tidy *tidy, JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const PbTerm *term = get_mark(tidy, node)->term;

    if (children->len > 0)
        return reads_status(tidy, children->pdata[0]);
    return find_kept_status(tidy, node) || (term && pb_term_is(term, "status")) ||
           (is(node, "exit") && !json_object_has_member(node, "status"));
}

/* Whether its status is all that it gives. */
static gboolean is_idle(JsonObject *node)
{
    return is(node, "status") || is(node, "test");
}

static JsonObject *simplify_stores(const Tidy *tidy, JsonObject *node, gboolean wants_status)
{
    const PbMark *mark = get_mark(tidy, node);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();

    for (guint i = 0; i < mark->stores->len; i++) {
        const PbCellStore *store = mark->stores->pdata[i];
        JsonObject *let;

        if (count_readers(tidy, store) == 0)
            continue;
        if (!tidy->is_last)
            return node;
        let = store->node ? store->node : pb_emit(tidy->scope, "let");
        g_ptr_array_add(nodes, let);
        if (store->node && wants_status)
            g_ptr_array_add(nodes, pb_emit_status(tidy->scope, 0));
        if (store->node)
            continue;
        pb_emit_name(&mark->scope, let, store->cell);
        pb_emit_term(&mark->scope, let, "words", store->term);
        pb_mark_node(&mark->scope, let)->moment = mark->moment;
    }
    return pb_emit_list(tidy->scope, "each", nodes);
}

/* A status that is kept only to be given back at once needs no value. */
static void pass_status_on(const Tidy *tidy, GPtrArray *nodes)
{
    for (guint i = nodes->len; i-- > 1;) {
        JsonObject *node = nodes->pdata[i];
        const PbCellStore *store = find_kept_status(tidy, nodes->pdata[i - 1]);
        const PbTerm *term = get_mark(tidy, node)->term;

        if (!store || !term || term->store != store || count_readers(tidy, store) > 1)
            continue;
        if (is(node, "exit")) {
            pb_mark_node(tidy->scope, node)->term = NULL;
            json_object_remove_member(node, "status");
            g_ptr_array_remove_index(nodes, --i);
        } else if (is(node, "status") && i > 1) {
            g_ptr_array_remove_range(nodes, --i, 2);
        }
    }
}

/* Whether the members of `node` can stand in a list of `op` in its place. */
static gboolean fits_in(JsonObject *node, const char *op)
{
    g_autoptr(GPtrArray) members = pb_lookup_objects(node, "steps");
    gboolean fits = members->len > 0 && !is(node, "alt") && !g_str_equal(op, "alt");

    for (guint i = 0; fits && i + 1 < members->len; i++)
        fits = pb_emitted_succeeds(members->pdata[i]);
    return fits || is(node, op);
}

static gboolean is_needless(const char *op, JsonObject *node, gboolean is_last,
                            gboolean wants_status)
{
    const int status = pb_emitted_get_status(node);

    if (*op == 'e' || is_last)
        return (is_idle(node) && !wants_status) || (*op == 's' && status == 0);
    return !wants_status && (*op == 's' ? status == 0 : status > 0);
}

/* What starts a `seq` and cannot fail need not be a part of it. */
static JsonObject *make_sequence(const Tidy *tidy, GPtrArray *nodes)
{
    g_autoptr(GPtrArray) first =
        nodes->len > 1 && is(nodes->pdata[0], "each") ? pb_tree_children(nodes->pdata[0]) : NULL;

    if (!first || pb_emitted_get_status(first->pdata[first->len - 1]) != 0 ||
        reads_status(tidy, nodes->pdata[1]))
        return pb_emit_list(tidy->scope, "seq", nodes);
    g_ptr_array_remove_index(nodes, 0);
    first->pdata[first->len - 1] = pb_emit_list(tidy->scope, "seq", nodes);
    return pb_emit_list(tidy->scope, "each", first);
}

static JsonObject *simplify_list(const Tidy *tidy, JsonObject *list, gboolean wants_status)
{
    const char *op = pb_lookup_string(list, "op");
    g_autoptr(GPtrArray) nodes = pb_tree_children(list);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();

    if (*op != 'a')
        pass_status_on(tidy, nodes);
    for (guint i = nodes->len; i-- > 0;) {
        const gboolean is_read = kept->len == 0 ? wants_status : reads_status(tidy, kept->pdata[0]);
        JsonObject *node =
            simplify(tidy, nodes->pdata[i], is_read || (*op != 'e' && kept->len > 0));
        g_autoptr(GPtrArray) members = fits_in(node, op) ? pb_tree_children(node) : NULL;

        if (is_needless(op, node, kept->len == 0, is_read))
            continue;
        for (guint member = members ? members->len : 1; member-- > 0;)
            g_ptr_array_insert(kept, 0, members ? members->pdata[member] : node);
    }
    return *op == 's' && tidy->is_last ? make_sequence(tidy, kept)
                                       : pb_emit_list(tidy->scope, op, kept);
}

static JsonObject *simplify_member(const Tidy *tidy, JsonObject *node, const char *name,
                                   gboolean wants_status)
{
    JsonObject *child = pb_lookup_object(node, name);

    if (child) {
        child = simplify(tidy, child, wants_status);
        json_object_set_object_member(node, name, json_object_ref(child));
    }
    return child;
}

static JsonObject *simplify_if(const Tidy *tidy, JsonObject *node, gboolean wants_status)
{
    JsonObject *condition = simplify_member(tidy, node, "if", TRUE);
    JsonObject *then = simplify_member(tidy, node, "then", wants_status);
    JsonObject *otherwise = simplify_member(tidy, node, "else", wants_status);
    const int status = pb_emitted_get_status(condition);

    if (status >= 0 && !(otherwise && reads_status(tidy, otherwise)))
        return pb_emit_something(tidy->scope, status == 0 ? then : otherwise);
    if (otherwise &&
        (pb_emitted_get_status(otherwise) == 0 || (is_idle(otherwise) && !wants_status)))
        json_object_remove_member(node, "else");
    return is_idle(then) && !wants_status && !json_object_has_member(node, "else") ? condition
                                                                                   : node;
}

/* A jump to the end of its block, from just before that end, is only a status. */
static JsonObject *drop_last_jumps(const Tidy *tidy, JsonObject *node, const PbCell *label)
{
    const PbMark *mark = get_mark(tidy, node);
    g_autoptr(GPtrArray) members = pb_lookup_objects(node, "steps");

    if (is(node, "exit") && mark->cells && mark->cells->pdata[0] == label &&
        json_object_has_member(node, "status"))
        return mark->term ? pb_emit_status_of(&mark->scope, mark->term)
                          : pb_emit_status(tidy->scope, (int)pb_lookup_int(node, "status", 0));
    for (gsize i = 0; i < 2; i++) {
        const char *name = i ? "else" : "then";

        if (pb_lookup_object(node, name))
            json_object_set_object_member(
                node, name,
                json_object_ref(drop_last_jumps(tidy, pb_lookup_object(node, name), label)));
    }
    if (members->len == 0)
        return node;
    members->pdata[members->len - 1] =
        drop_last_jumps(tidy, members->pdata[members->len - 1], label);
    return pb_emit_list(tidy->scope, pb_lookup_string(node, "op"), members);
}

static JsonObject *simplify_block(const Tidy *tidy, JsonObject *node, gboolean wants_status)
{
    const GPtrArray *labels = get_mark(tidy, node)->cells;
    JsonObject *inner = simplify_member(tidy, node, "do", wants_status);

    if (labels ? count_readers(tidy, labels->pdata[0]) == 0 : !pb_emitted_may_exit(inner))
        return inner;
    if (labels && !tidy->is_last)
        json_object_set_object_member(
            node, "do", json_object_ref(drop_last_jumps(tidy, inner, labels->pdata[0])));
    return node;
}

/* Whether a stage's first node can as well run before the pipe. Only the first stage has the pipe's
 * own input. */
static gboolean can_precede(const Tidy *tidy, JsonObject *node, gboolean has_input)
{
    const PbMark *mark = get_mark(tidy, node);

    return mark->stores || is(node, "glob") ||
           (is(node, "print") && json_object_has_member(node, "stream")) ||
           (has_input && is(node, "capture"));
}

static gboolean is_bare_cat(const Tidy *tidy, JsonObject *node)
{
    const PbMark *mark = get_mark(tidy, node);
    const GPtrArray *words = is(node, "run") && mark->term && !mark->missing
                                 ? pb_term_get_items(tidy->scope, mark->term)
                                 : NULL;
    const char *program = words && words->len == 1 ? pb_term_get_text(words->pdata[0]) : NULL;

    return program && PB_IS_ONE_OF(program, "cat", "/usr/bin/cat", "/bin/cat");
}

/* The text of `cat <<EOF | sudo tee FILE` gets a diff only if no process of the requester's could
 * add to it. */
static void print_in_place_of_cat(const Tidy *tidy, JsonObject *stage)
{
    if (!is(stage, "with-stdin-from") || !json_object_has_member(stage, "text") ||
        !is_bare_cat(tidy, pb_lookup_object(stage, "do")))
        return;
    json_object_set_string_member(stage, "op", "print");
    json_object_remove_member(stage, "do");
}

/* What makes the words of `echo "$(…)" | sudo tee FILE` goes before the pipe, so that the text is
 * seen to go into the file. */
static JsonObject *simplify_pipe(const Tidy *tidy, JsonObject *pipe)
{
    g_autoptr(GPtrArray) stages = pb_tree_children(pipe);
    g_autoptr(GPtrArray) before = g_ptr_array_new();
    JsonArray *rest = json_array_new();

    for (guint i = 0; i < stages->len; i++) {
        JsonObject *stage =
            simplify(tidy, stages->pdata[i],
                     i + 1 == stages->len || !json_object_has_member(pipe, "pipefail"));
        g_autoptr(GPtrArray) members =
            is(stage, "each") ? pb_tree_children(stage) : g_ptr_array_new();

        if (i + 1 < stages->len)
            print_in_place_of_cat(tidy, members->len ? members->pdata[members->len - 1] : stage);
        while (members->len > 1 && can_precede(tidy, members->pdata[0], i == 0) &&
               !reads_status(tidy, members->pdata[1]))
            g_ptr_array_add(before, g_ptr_array_steal_index(members, 0));
        json_array_add_object_element(
            rest,
            json_object_ref(members->len ? pb_emit_list(tidy->scope, "each", members) : stage));
    }
    json_object_set_array_member(pipe, "stages", rest);
    g_ptr_array_add(before, pipe);
    return pb_emit_list(tidy->scope, "each", before);
}

static JsonObject *simplify_around(const Tidy *tidy, JsonObject *node, gboolean wants_status)
{
    JsonObject *condition = simplify_member(tidy, node, "while", TRUE);
    JsonObject *inner = simplify_member(tidy, node, "do",
                                        wants_status || is(node, "finally") ||
                                            (condition && reads_status(tidy, condition)));

    simplify_member(tidy, node, "cleanup", TRUE);
    if (is(node, "not"))
        return !wants_status                       ? inner
               : pb_emitted_get_status(inner) >= 0 ? pb_emit_negation(tidy->scope, inner)
                                                   : node;
    if (inner && is_idle(inner) && !pb_emitted_opens_file(node) &&
        PB_IS_ONE_OF(pb_lookup_string(node, "op"), "setenv", "redirect", "with-stdin-from"))
        return inner;
    return node;
}

static JsonObject *simplify(const Tidy *tidy, JsonObject *node, gboolean wants_status)
{
    if (get_mark(tidy, node)->stores)
        return simplify_stores(tidy, node, wants_status);
    if (json_object_has_member(node, "steps"))
        return simplify_list(tidy, node, wants_status);
    if (is(node, "pipe"))
        return simplify_pipe(tidy, node);
    if (is(node, "if"))
        return simplify_if(tidy, node, wants_status);
    return (is(node, "block") ? simplify_block : simplify_around)(tidy, node, wants_status);
}

JsonObject *pb_tidy_plan(const PbScope *scope, JsonObject *plan)
{
    g_autoptr(GHashTable) readers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    Tidy tidy = {scope, readers, pending};

    for (guint pass = 1; pass <= PASSES && !scope->compiler->error; pass++) {
        tidy.is_last = pass == PASSES;
        note_readers(&tidy, plan);
        plan = simplify(&tidy, plan, TRUE);
    }
    return plan;
}
