#include "agent-client/shell/model/merge.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/state.h"

enum {
    MAX_CHOICES = 8,
};

static guint height(const PbVariable *variable)
{
    return variable ? variable->height : 0;
}

static int compare_owners(gconstpointer one, gconstpointer other)
{
    return (int)(*(const PbVariable *const *)one)->owner -
           (int)(*(const PbVariable *const *)other)->owner;
}

/* One entry for each variable that either state has set since they parted, which was at `common`. A
 * local variable is another than the one that it hides, and comes after it. */
static GPtrArray *list_changed(const PbScope *scope, const PbState *one, const PbState *other,
                               const PbVariable **common)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const PbVariable *left = one->variables;
    const PbVariable *right = other->variables;
    GPtrArray *changed = pb_arena_array(scope->compiler->arena);

    while (left != right && pb_compiler_charge(scope, 0, sizeof(gpointer))) {
        const PbVariable **higher = height(left) >= height(right) ? &left : &right;

        if (*higher &&
            g_hash_table_add(seen, g_strdup_printf("%u %s", (*higher)->owner, (*higher)->name)))
            g_ptr_array_insert(changed, 0, (gpointer)*higher);
        *higher = *higher ? (*higher)->older : NULL;
    }
    *common = left;
    g_ptr_array_sort(changed, compare_owners);
    pb_compiler_charge(scope, 0,
                       (gsize)changed->len * (height(one->variables) + height(other->variables)));
    return changed;
}

static PbVariable look_up(const PbState *state, const PbVariable *like)
{
    for (const PbVariable *variable = state->variables; variable; variable = variable->older) {
        if (variable->owner == like->owner && g_str_equal(variable->name, like->name))
            return *variable;
    }
    return (PbVariable){like->name, .owner = like->owner, .may_be_outer = like->owner > 0};
}

/* A variable that this shell has not set gets its cell filled as the shell starts. */
static void add_input(const PbScope *scope, PbCellStore *meeting, const PbVariable *variable)
{
    PbCell *cell = meeting->cell;

    if (variable->store && variable->store->cell == cell) {
        g_ptr_array_add(meeting->inputs, variable->store);
        return;
    }
    if (!variable->term && !scope->frame->repeats)
        return;
    if (!cell->entry) {
        cell->entry = pb_cell_store_new(scope, cell,
                                        variable->term ? variable->term : pb_term_nothing(scope));
        g_ptr_array_add(scope->frame->entry, cell->entry);
    }
    g_ptr_array_add(meeting->inputs, cell->entry);
}

static gboolean add_choices(const PbScope *scope, GPtrArray *choices, const PbTerm *term)
{
    const GPtrArray *inner = term && term->store ? term->store->choices : NULL;

    for (guint i = 0; inner && i < inner->len; i++)
        add_choices(scope, choices, inner->pdata[i]);
    term = term ? term : pb_term_nothing(scope);
    if (pb_term_is_known(term) &&
        !g_ptr_array_find_with_equal_func(choices, term, (GEqualFunc)pb_term_equal, NULL))
        g_ptr_array_add(choices, (gpointer)term);
    return (inner || pb_term_is_known(term)) && choices->len <= MAX_CHOICES;
}

static unsigned get_traits(const PbVariable *variable)
{
    return variable->term ? variable->term->traits & PB_TERM_NUMBER_TRAITS : PB_TERM_TAME;
}

/* Whether they differ in what no value can stand for. */
static gboolean clash(const PbVariable *one, const PbVariable *other)
{
    const gboolean both_set = one->term && other->term;

    if (one->unsure || other->unsure || one->function != other->function)
        return TRUE;
    if (g_str_has_prefix(one->name, PB_HASH_PREFIX))
        return !pb_term_equal(one->term, other->term);
    return (one->exported != other->exported && (one->exported ? other : one)->term) ||
           (both_set && ((one->attributes ^ other->attributes) & PB_ATTRIBUTE_INTEGER));
}

static PbVariable merge_variable(const PbScope *scope, const PbVariable *one,
                                 const PbVariable *other)
{
    PbVariable merged = {one->name,
                         .exported = one->exported || other->exported,
                         .inherited = one->inherited && other->inherited,
                         .attributes = one->attributes | other->attributes,
                         .owner = one->owner,
                         .may_be_outer = one->may_be_outer || other->may_be_outer,
                         .unsure = clash(one, other)};
    GPtrArray *choices = pb_arena_array(scope->compiler->arena);

    if (merged.unsure)
        return merged;
    merged.function = one->function;
    merged.term = one->term;
    merged.store = one->store;
    if (one->store == other->store && pb_term_equal(one->term, other->term))
        return merged;
    merged.store = pb_cell_store_new(scope, pb_state_get_cell(scope, &merged), NULL);
    merged.store->inputs = pb_arena_array(scope->compiler->arena);
    add_input(scope, merged.store, one);
    add_input(scope, merged.store, other);
    if (add_choices(scope, choices, one->term) && add_choices(scope, choices, other->term))
        merged.store->choices = choices;
    if (!pb_term_equal(one->term, other->term) ||
        (one->term && !pb_term_has(one->term, PB_TERM_STABLE)))
        merged.term = pb_term_value(scope, merged.store, get_traits(one) & get_traits(other));
    return merged;
}

/* A cd seldom fails, so the directory that was entered last is the one to expect. */
static void expect_place(const PbScope *scope, const PbState *merged, const PbState *one,
                         const PbState *other)
{
    static const char *const names[] = {PB_PLACE, PB_STACK, "OLDPWD"};
    const PbState *later =
        one->directory->entered.tick > other->directory->entered.tick ? one : other;
    const PbState *likely = !later->directory->is_unlikely ? later : later == one ? other : one;

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const PbVariable *variable = pb_state_find(merged, names[i]);
        const PbVariable *source = pb_state_find(likely, names[i]);

        if (variable && variable->term && variable->term->store == variable->store &&
            variable->store && variable->store->inputs && !variable->store->loop)
            pb_term_expect(
                scope, variable->term,
                pb_term_guess(scope, source && source->term ? source->term : pb_term_nothing(scope),
                              PB_WANT_TEXT));
    }
}

/* The shell is in one directory or the other, so the plan enters it anew, by its name. */
static void reenter(const PbScope *scope, PbState *merged, const PbState *one, const PbState *other)
{
    const PbVariable *place = pb_state_find(merged, PB_PLACE);

    merged->directory = NULL;
    merged->pwd = NULL;
    if (pb_cwd_is_stale(scope, one) || pb_cwd_is_stale(scope, other) || !place || !place->term ||
        !pb_term_has(place->term, PB_TERM_SINGLE))
        merged->pwd = g_strcmp0(one->pwd, other->pwd) == 0 ? one->pwd : NULL;
    else
        pb_cwd_enter_term(scope, merged, place->term);
}

static void merge_settings(PbState *merged, const PbState *other)
{
    if (merged->umask != other->umask)
        merged->umask = NULL;
    if (!pb_term_equal(merged->status, other->status))
        merged->status = NULL;
    if (merged->stages != other->stages)
        merged->stages = NULL;
    merged->has_other_name |= other->has_other_name;
    merged->status_is_kept &= other->status_is_kept;
    merged->unsure_options |= other->unsure_options | (merged->options ^ other->options);
}

PbState pb_state_merge(const PbScope *scope, PbState one, PbState other)
{
    PbState merged = one;

    if (!one.reached || !other.reached)
        return one.reached ? one : other;
    merge_settings(&merged, &other);

    const GPtrArray *names = one.variables == other.variables
                                 ? scope->compiler->no_terms
                                 : list_changed(scope, &one, &other, &merged.variables);

    for (guint i = 0; i < names->len && !scope->compiler->error; i++) {
        const PbVariable mine = look_up(&one, names->pdata[i]);
        const PbVariable theirs = look_up(&other, names->pdata[i]);

        pb_state_put(scope, &merged, merge_variable(scope, &mine, &theirs));
    }
    if (one.directory != other.directory)
        reenter(scope, &merged, &one, &other);
    if (one.directory != other.directory && pb_cwd_is_late(&merged))
        expect_place(scope, &merged, &one, &other);
    return merged;
}

static gboolean is_alike(const PbVariable *head, const PbVariable *merged)
{
    const gboolean is_value = head->term && head->term->store == head->store;

    return head->exported == merged->exported && head->inherited == merged->inherited &&
           head->unsure == merged->unsure && head->may_be_outer == merged->may_be_outer &&
           head->attributes == merged->attributes &&
           (is_value ? get_traits(head) == get_traits(merged)
                     : pb_term_equal(head->term, merged->term));
}

static gboolean widen_variable(const PbScope *scope, gconstpointer loop, PbState *head,
                               const PbVariable *back)
{
    const PbVariable before = look_up(head, back);
    const PbVariable merged = merge_variable(scope, &before, back);

    if (is_alike(&before, &merged) && (merged.store == before.store || merged.unsure))
        return FALSE;
    if (is_alike(&before, &merged) && before.store && before.store->loop == loop) {
        add_input(scope, before.store, back);
        return FALSE;
    }
    if (merged.store && merged.store != before.store) {
        merged.store->loop = loop;
        merged.store->choices = NULL;
    }
    pb_state_put(scope, head, merged);
    return TRUE;
}

gboolean pb_state_widen(const PbScope *scope, gconstpointer loop, PbState *head, PbState back)
{
    const PbState before = *head;
    const PbVariable *place = pb_state_find(head, PB_PLACE);
    const PbVariable *common;
    gboolean changed = FALSE;

    if (!back.reached)
        return FALSE;

    const GPtrArray *names = list_changed(scope, &before, &back, &common);

    for (guint i = 0; i < names->len && !scope->compiler->error; i++) {
        const PbVariable theirs = look_up(&back, names->pdata[i]);

        changed |= widen_variable(scope, loop, head, &theirs);
    }
    merge_settings(head, &back);
    if (before.directory && before.directory != back.directory &&
        (place != pb_state_find(head, PB_PLACE) || pb_cwd_is_stale(scope, &back)))
        reenter(scope, head, &before, &back);
    return changed || head->directory != before.directory || head->umask != before.umask ||
           head->unsure_options != before.unsure_options;
}
