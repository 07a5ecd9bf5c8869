#include "plan/language/filling.h"

#include "plan/language/bounds.h"
#include "plan/language/fill.h"
#include "plan/language/forecast.h"

#include <string.h>

typedef struct {
    PbFilling *filling;
    PbEvaluation *evaluation;
    gboolean guesses; /* so a value that is not set is unknown, not empty */
    GChecksum *key;
} Filler;

typedef struct {
    const PbCompiled *compiled;
    GHashTable *templates; /* PbNode -> PbFlow */
    GHashTable *keys;
    GPtrArray *fillings;
    gsize bytes;
} Foresight;

static void count_string(Filler *filler, const char *string)
{
    const gsize size = string ? strlen(string) + 1 : 0;

    g_checksum_update(filler->key, (const guchar *)string, (gssize)size);
    filler->filling->bytes += size;
}

static void count_node(Filler *filler, const PbNode *node)
{
    const char *const strings[] = {node->pointer, node->path, node->text, node->old, node->name};

    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++)
        count_string(filler, strings[i]);
    for (gsize i = 0; node->words && node->words[i]; i++) {
        count_string(filler, "+");
        count_string(filler, node->words[i]);
    }
    filler->filling->bytes += sizeof *node;
}

/* Puts a copy of `node` around the tree so far. One that does not matter keeps its placeholder. */
static PbNode *add_copy(Filler *filler, const PbNode *node, gboolean matters)
{
    PbFilling *filling = filler->filling;
    const gboolean fills = matters && node->use != PB_USE_NONE;
    PbEvaluation *evaluation = filler->evaluation;
    PbNode *copy =
        fills && filler->guesses && !pb_fill_is_known(node, evaluation->values, &evaluation->work)
            ? NULL
            : pb_fill_copy(node, fills ? evaluation : NULL);

    if (!copy)
        return NULL;

    filling->differs |= fills && node->use == PB_USE_EXPECTED && !pb_fill_is_as_shown(node, copy);
    count_node(filler, copy);
    if (filling->tree)
        g_ptr_array_add(copy->children, filling->tree);
    filling->tree = copy;
    return copy;
}

static gboolean is_setting(const PbNode *node, const PbNode *leaf)
{
    if (node->op == PB_OP_SETENV)
        return leaf->op == PB_OP_RUN || leaf->op == PB_OP_SYSTEM
                   ? pb_node_find_around(leaf, PB_OP_SETENV, node->name) == node
                   : node->use == PB_USE_NONE;
    return node->op == PB_OP_RUN_AS || node->op == PB_OP_CHDIR || node->op == PB_OP_SANDBOX ||
           node->op == PB_OP_UMASK || node->op == PB_OP_LIMITS ||
           node->op == PB_OP_ALLOW_BACKGROUND;
}

/* Every chdir is copied, so that the copy's directories pair with the plan's. */
static gboolean add_settings(Filler *filler, const PbNode *leaf)
{
    const char *path = filler->filling->leaf->path;
    gboolean is_relative = !path || path[0] != '/';

    for (const PbNode *node = leaf->parent; node; node = node->parent) {
        if (!is_setting(node, leaf))
            continue;

        const PbNode *copy = add_copy(filler, node, node->op != PB_OP_CHDIR || is_relative);

        if (!copy)
            return FALSE;
        is_relative &= node->op != PB_OP_SANDBOX && (!copy->path || copy->path[0] != '/');
    }
    return TRUE;
}

static gboolean fill(Filler *filler, const PbCompiled *compiled, const PbFlow *flow)
{
    PbNode *leaf = add_copy(filler, flow->node, TRUE);

    if (!leaf)
        return FALSE;
    filler->filling->leaf = leaf;
    leaf->number = 1 + (flow->file == PB_NO_FILE ? flow->first_step : (guint)flow->file);
    if (flow->kind == PB_FLOW_STEP)
        leaf->input =
            g_array_index(compiled->steps, PbCompiledStep, flow->first_step).context.input;
    else if (flow->file == PB_NO_FILE)
        leaf->op = PB_OP_PRINT;
    return leaf->op == PB_OP_PRINT || add_settings(filler, flow->node);
}

static PbFilling *filling_new(const PbCompiled *compiled, const PbFlow *flow,
                              PbEvaluation *evaluation, gboolean guesses)
{
    g_autoptr(PbFilling) filling = g_rc_box_new0(PbFilling);
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    const gboolean filled = fill(&(Filler){filling, evaluation, guesses, key}, compiled, flow);

    evaluation->work -= (gssize)filling->bytes;
    filling->flow = flow;
    filling->key = g_strdup(g_checksum_get_string(key));
    return filled ? g_steal_pointer(&filling) : NULL;
}

PbFilling *pb_filling_new(const PbCompiled *compiled, const PbFlow *flow, PbEvaluation *evaluation)
{
    return filling_new(compiled, flow, evaluation, FALSE);
}

static void filling_clear(gpointer data)
{
    PbFilling *filling = data;

    g_clear_pointer(&filling->tree, pb_node_free);
    g_clear_pointer(&filling->renewed, g_ptr_array_unref);
    g_free(filling->key);
}

PbFilling *pb_filling_ref(PbFilling *filling)
{
    return g_rc_box_acquire(filling);
}

void pb_filling_unref(PbFilling *filling)
{
    g_rc_box_release_full(filling, filling_clear);
}

GPtrArray *pb_fillings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pb_filling_unref);
}

gboolean pb_filling_is_settled(const PbFilling *filling)
{
    return !filling->differs &&
           (filling->flow->use != PB_USE_OPEN || filling->leaf->op == PB_OP_PRINT);
}

static void find_templates(GHashTable *templates, const PbFlow *flow)
{
    if (flow->use != PB_USE_NONE)
        g_hash_table_insert(templates, (gpointer)flow->node, (gpointer)flow);
    for (guint i = 0; i < flow->children->len; i++)
        find_templates(templates, pb_flow_child(flow, i));
}

/* Takes `filling`, which may be NULL. */
static void collect(Foresight *foresight, PbFilling *filling, PbEvaluation *evaluation)
{
    g_autoptr(PbFilling) taken = filling;

    if (!filling || pb_filling_is_settled(filling) ||
        (filling->leaf->op == PB_OP_GLOB && !filling->leaf->words[0]) ||
        g_hash_table_contains(foresight->keys, filling->key))
        return;
    foresight->bytes += filling->bytes;
    if (foresight->bytes > PB_MAX_FILLING_BYTES || foresight->fillings->len == PB_MAX_FILLINGS) {
        evaluation->work = -1;
        return;
    }
    g_hash_table_add(foresight->keys, filling->key);
    g_ptr_array_add(foresight->fillings, g_steal_pointer(&taken));
}

static void foresee(const PbNode *node, PbEvaluation *evaluation, gpointer data)
{
    Foresight *foresight = data;
    const PbFlow *flow = g_hash_table_lookup(foresight->templates, node);

    if (flow)
        collect(foresight, filling_new(foresight->compiled, flow, evaluation, TRUE), evaluation);
}

static void collect_leaders(Foresight *foresight, const PbFlow *flow, PbEvaluation *evaluation)
{
    const guint leaders = flow->kind == PB_FLOW_PIPE
                              ? flow->children->len
                              : MIN(flow->children->len, flow->kind != PB_FLOW_FOR);

    if (flow->use != PB_USE_NONE)
        collect(foresight, pb_filling_new(foresight->compiled, flow, evaluation), evaluation);
    for (guint i = 0; i < leaders && evaluation->work >= 0; i++)
        collect_leaders(foresight, pb_flow_child(flow, i), evaluation);
}

GPtrArray *pb_fillings_lead(const PbCompiled *compiled, const PbFlow *flow,
                            PbEvaluation *evaluation)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    Foresight foresight = {compiled, NULL, keys, pb_fillings_new()};

    collect_leaders(&foresight, flow, evaluation);
    return foresight.fillings;
}

GPtrArray *pb_fillings_foresee(const PbCompiled *compiled, const PbFlow *start, const PbFlow *scope,
                               const PbValues *values)
{
    g_autoptr(GHashTable) templates = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(PbValues) guess = pb_values_copy(values);
    Foresight foresight = {compiled, templates, keys, pb_fillings_new()};

    find_templates(templates, scope);
    pb_forecast_look_ahead(start->node, guess, foresee, &foresight);
    return foresight.fillings;
}

static PbNode *copy_tree(const PbNode *node)
{
    PbNode *copy = pb_node_copy(node);

    if (node->children->len > 0)
        g_ptr_array_add(copy->children, copy_tree(node->children->pdata[0]));
    return copy;
}

PbRequest *pb_fillings_to_request(const GPtrArray *fillings, const PbRequest *whole, GError **error)
{
    PbNode *root = pb_node_new(PB_OP_EACH, g_strdup(""));
    gsize bytes = 0;

    for (guint i = 0; i < fillings->len; i++) {
        const PbFilling *filling = fillings->pdata[i];

        g_ptr_array_add(root->children, copy_tree(filling->tree));
        bytes += filling->bytes;
    }
    return pb_request_new_filled(whole, root, bytes, error);
}
