#include "execute/restorer.h"

#include "store/store.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_PROBLEMS = 20,
};

/* What one account puts back. */
typedef struct {
    PbKeeper *keeper;
    const PbCopies *source;
    PbKeeping keeping;
    GPtrArray *deltas; /* its own, by path */
    GPtrArray *spots;
    GPtrArray *named;
    GHashTable *leaving; /* a directory's path -> how many of its names will go, as a guint */
    /* Once it has looked */
    PbInventory *present;
    GPtrArray *due;       /* PbDelta: those to restore, each before the directory that holds it */
    GPtrArray *conflicts; /* those that have changed since */
} Round;

static void count_leaver(const Round *round, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    guint *count = g_hash_table_lookup(round->leaving, directory);

    if (!count)
        g_hash_table_insert(round->leaving, g_steal_pointer(&directory), count = g_new0(guint, 1));
    ++*count;
}

/* A look that reads no content is enough, unless the content has to be replaced, now or to
 * take this back in turn. */
static void add_delta(Round *round, PbDelta *delta)
{
    const gboolean is_bare =
        (delta->before->header.flags & PB_IMAGE_BARE) &&
        !((delta->before->header.flags | delta->after->header.flags) & PB_IMAGE_HASHED) &&
        pb_state_has_same_content(delta->before, delta->after) &&
        !pb_state_admits_writer(delta->after, delta->before);
    /* The look before goes through the link, so it misses the names that the directory will have.
     */
    const gboolean is_tree =
        S_ISLNK(delta->after->header.mode) && S_ISDIR(delta->before->header.mode);
    const PbSpot spot = {delta->path, NULL, is_bare ? PB_IMAGE_BARE : is_tree ? PB_IMAGE_TREE : 0};

    g_ptr_array_add(round->deltas, delta);
    g_ptr_array_add(round->named, (gpointer)delta->named);
    g_ptr_array_add(round->spots, g_memdup2(&spot, sizeof spot));
}

static Round round_new(PbKeeper *keeper, const PbCopies *source, PbKeeping keeping)
{
    g_autoptr(GPtrArray) all = pb_deltas_list(pb_copies_get_deltas(source));
    Round round = {keeper,
                   source,
                   keeping,
                   g_ptr_array_new(),
                   g_ptr_array_new_with_free_func(g_free),
                   g_ptr_array_new(),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   .due = g_ptr_array_new(),
                   .conflicts = g_ptr_array_new()};

    for (guint i = 0; i < all->len; i++) {
        PbDelta *delta = all->pdata[i];

        if (delta->flaw)
            continue;
        if (delta->uid == keeping.uid && g_str_equal(delta->user, keeping.user))
            add_delta(&round, delta);
        else if (!delta->before->header.mode)
            count_leaver(&round, delta->path);
    }
    round.keeping.is_restoring = TRUE;
    round.keeping.spots = round.spots;
    round.keeping.named = (const char *const *)round.named->pdata;
    return round;
}

static void round_clear(Round *round)
{
    g_ptr_array_unref(round->deltas);
    g_ptr_array_unref(round->spots);
    g_ptr_array_unref(round->named);
    g_hash_table_unref(round->leaving);
    g_clear_pointer(&round->present, pb_inventory_unref);
    g_ptr_array_unref(round->due);
    g_ptr_array_unref(round->conflicts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static gboolean is_as_left(const Round *round, const PbDelta *delta, const PbImageItem *now)
{
    const guint *leaving = g_hash_table_lookup(round->leaving, delta->path);

    return pb_state_is_same(now, delta->after) &&
           (!S_ISDIR(now->header.mode) || S_ISDIR(delta->before->header.mode) ||
            now->header.size <= (leaving ? *leaving : 0));
}

/* One that is as it was before is left alone, so a second try goes on where the first was cut off.
 */
static void sort_out(Round *round)
{
    for (guint i = round->deltas->len; i-- > 0;) {
        PbDelta *delta = round->deltas->pdata[i];
        const PbImageItem *now = pb_inventory_find(round->present, delta->path);

        if (now && is_as_left(round, delta, now)) {
            g_ptr_array_add(round->due, delta);
            if (!delta->before->header.mode)
                count_leaver(round, delta->path);
        } else if (!now || !pb_state_is_same(now, delta->before)) {
            g_ptr_array_add(round->conflicts, delta);
        }
    }
}

/* Whether it lies in a directory that has to make way for a file. */
static gboolean is_in_the_way(GHashTable *replaced, const PbDelta *delta)
{
    g_autofree char *above = g_strdup(delta->path);

    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        if (g_hash_table_contains(replaced, above))
            return TRUE;
    }
    return FALSE;
}

/* What is removed goes last where it can, so that a failure leaves both names of a moved file. */
static GPtrArray *put_in_order(const GPtrArray *due)
{
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *order = g_ptr_array_new();
    GPtrArray *made = g_ptr_array_new();
    GPtrArray *removed = g_ptr_array_new();

    for (guint i = due->len; i-- > 0;) {
        PbDelta *delta = due->pdata[i];

        if (delta->before->header.mode)
            g_ptr_array_add(made, delta);
        if (delta->before->header.mode && !S_ISDIR(delta->before->header.mode))
            g_hash_table_add(replaced, delta->path);
    }
    for (guint i = 0; i < due->len; i++) {
        if (!((PbDelta *)due->pdata[i])->before->header.mode)
            g_ptr_array_add(is_in_the_way(replaced, due->pdata[i]) ? order : removed,
                            due->pdata[i]);
    }
    g_ptr_array_extend_and_steal(order, made);
    g_ptr_array_extend_and_steal(order, removed);
    return order;
}

static gboolean is_same_inode(const PbImageHeader *one, const PbImageHeader *other)
{
    return one->device == other->device && one->inode == other->inode;
}

/* Of the names that one file had, the first is made and the others are linked to it. `firsts` has
 * those so far. */
static const PbDelta *find_first_name(GHashTable *firsts, const PbDelta *delta)
{
    const PbImageHeader *header = &delta->before->header;
    g_autofree char *key =
        g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, header->device, header->inode);
    const PbDelta *first = g_hash_table_lookup(firsts, key);

    if (first)
        return pb_state_is_untouched(first->before, delta->before) ? first : NULL;
    if (header->links > 1)
        g_hash_table_insert(firsts, g_steal_pointer(&key), (gpointer)delta);
    return NULL;
}

static gboolean needs_no_content(const Round *round, const PbDelta *delta)
{
    const PbImageItem *now = pb_inventory_find(round->present, delta->path);
    const PbImageHeader *wanted = &delta->before->header;

    return !pb_delta_needs_new_file(delta) && pb_state_has_same_content(now, delta->before) &&
           (!S_ISREG(wanted->mode) || is_same_inode(&now->header, wanted) ||
            !(wanted->flags & PB_IMAGE_CONTENT));
}

static gboolean write_order(const Round *round, FILE *orders, const PbDelta *delta,
                            GHashTable *firsts)
{
    const PbImageItem *now = pb_inventory_find(round->present, delta->path);
    PbImageItem folder = {pb_deltas_find_folder(pb_copies_get_deltas(round->source), delta), "/"};
    PbImageItem wanted = *delta->before;
    const gboolean is_file = S_ISREG(wanted.header.mode);
    const PbDelta *twin = is_file ? find_first_name(firsts, delta) : NULL;
    const gboolean in_place =
        needs_no_content(round, delta) && (!twin || needs_no_content(round, twin));
    const gboolean shuns_twin =
        twin && pb_delta_needs_new_file(delta) && needs_no_content(round, twin);
    const char *first = twin && !in_place && !shuns_twin ? twin->path : NULL;
    g_autoptr(GBytes) content =
        is_file && !in_place && !first ? pb_copies_read(round->source, &wanted) : NULL;

    folder.header.content_bytes = folder.header.attribute_bytes = 0;
    wanted.path = delta->path;
    wanted.header.flags = in_place ? PB_IMAGE_BARE : first ? PB_IMAGE_LINKED : 0;
    if (first || content) {
        wanted.content = first ? first : g_bytes_get_data(content, NULL);
        wanted.header.content_bytes = first ? strlen(first) : g_bytes_get_size(content);
    }
    pb_image_write(orders, &folder);
    pb_image_write(orders, now);
    pb_image_write(orders, &wanted);
    return !is_file || in_place || first || content;
}

static void add_problem(GPtrArray *problems, const PbDelta *delta, const char *cause)
{
    g_autofree char *name = pb_delta_name_publicly(delta);

    if (problems->len < MAX_PROBLEMS)
        g_ptr_array_add(problems, g_strdup_printf("%s was not put back: %s", name, cause));
}

static void read_failures(GBytes *answer, const GPtrArray *order, GPtrArray *problems)
{
    PbImageReader reader = {g_bytes_get_data(answer, NULL), g_bytes_get_size(answer)};

    for (PbImageItem item; pb_image_read(&reader, &item) == 1 && item.header.origin < order->len;) {
        const int cause = item.header.problem;

        add_problem(problems, order->pdata[item.header.origin],
                    cause == ECANCELED ? "another file had failed"
                    : cause == ESTALE || cause == EXDEV || cause == PB_IMAGE_ELSEWHERE
                        ? pb_gap_explain(cause)
                        : g_strerror(cause));
    }
}

static void restore(const Round *round, GPtrArray *problems)
{
    g_autoptr(GPtrArray) order = put_in_order(round->due);
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FILE *orders = order->len > 0 ? pb_copier_begin_orders() : NULL;

    for (guint i = 0; orders && i < order->len; i++) {
        if (!write_order(round, orders, order->pdata[i], firsts)) {
            add_problem(problems, order->pdata[i], "its copy is damaged, so no other was either");
            (void)fclose(orders);
            return;
        }
    }

    const PbCopierRun run = {round->keeping.user, round->keeping.uid,
                             (const char *const[]){"restore", NULL}, orders};
    g_autoptr(GBytes) answer =
        orders ? pb_copier_run(pb_keeper_get_copier(round->keeper), &run) : NULL;
    if (answer)
        read_failures(answer, order, problems);
    else if (order->len > 0)
        g_ptr_array_add(problems,
                        g_strdup("the helper that puts files back failed or was killed, so "
                                 "some may be as the job left them"));
}

/* Why the file could not be looked at, or NULL if it has just changed. */
static const char *find_obstacle(const Round *round, const PbDelta *delta)
{
    guint origin = 0;

    g_ptr_array_find(round->deltas, delta, &origin);

    const int problem = pb_inventory_get_problem(round->present, origin);
    return problem ? pb_gap_explain(problem) : NULL;
}

static void roll_back_account(PbKeeper *keeper, const PbDelta *sample, GPtrArray *problems)
{
    g_auto(Round) round =
        round_new(keeper, pb_keeper_get_copies(keeper), (PbKeeping){sample->user, sample->uid});

    round.present = pb_keeper_open(keeper, &round.keeping, NULL);
    sort_out(&round);
    for (guint i = 0; i < MIN(round.conflicts->len, MAX_PROBLEMS); i++) {
        const char *obstacle = find_obstacle(&round, round.conflicts->pdata[i]);

        add_problem(problems, round.conflicts->pdata[i],
                    obstacle ? obstacle
                             : "it has changed since the step that names it; if another of the "
                               "plan's steps does that, name it with keep");
    }
    restore(&round, problems);
    pb_keeper_close(keeper, round.present, 0);
}

static void add_lost_links(GPtrArray *problems, const PbDelta *delta)
{
    g_autofree char *name = pb_delta_name_publicly(delta);

    g_ptr_array_add(
        problems,
        g_strdup_printf("%s came back as a file of its own, without its other hard links", name));
}

void pb_restorer_roll_back(PbKeeper *keeper, GPtrArray *problems)
{
    const PbDeltas *deltas = pb_copies_get_deltas(pb_keeper_get_copies(keeper));
    g_autoptr(GPtrArray) accounts = pb_deltas_list_accounts(deltas);
    g_autoptr(GPtrArray) all = pb_deltas_list(deltas);
    g_autoptr(GHashTable) parted = pb_deltas_find_parted(deltas);

    for (guint i = 0; i < all->len; i++) {
        const PbDelta *delta = all->pdata[i];

        if (delta->flaw)
            add_problem(problems, delta, pb_flaw_explain(delta->flaw));
        else if (problems->len < MAX_PROBLEMS && g_hash_table_contains(parted, delta))
            add_lost_links(problems, delta);
    }
    for (guint i = 0; i < accounts->len; i++)
        roll_back_account(keeper, accounts->pdata[i], problems);
}

static char *explain_conflict(Round *round, const char *job)
{
    sort_out(round);
    if (round->conflicts->len == 0)
        return NULL;

    g_autofree char *name = pb_delta_name_publicly(round->conflicts->pdata[0]);
    const char *obstacle = find_obstacle(round, round->conflicts->pdata[0]);
    return obstacle ? g_strdup_printf("nothing was undone, because %s cannot be checked: %s", name,
                                      obstacle)
                    : g_strdup_printf(PB_CHANGED_SINCE, name, job);
}

static Round begin_undo(PbKeeper *keeper, const PbCopies *source, const PbStep *step,
                        GCancellable *cancellable)
{
    return round_new(keeper, source,
                     (PbKeeping){step->account->name, step->account->uid, step->number,
                                 .cancellable = cancellable});
}

static char *check_later_steps(PbKeeper *keeper, const PbCopies *source, const PbPlan *plan,
                               const PbStep *first, GCancellable *cancellable)
{
    char *conflict = NULL;

    for (guint i = first->number; !conflict && i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);

        if (step->work != PB_WORK_UNDO || !g_str_equal(step->node->name, first->node->name))
            continue;

        g_auto(Round) round = begin_undo(keeper, source, step, cancellable);
        round.present = pb_keeper_peek(keeper, &round.keeping);
        conflict = explain_conflict(&round, step->node->name);
    }
    return conflict;
}

static char *undo_from(PbKeeper *keeper, const PbCopies *source, const PbPlan *plan,
                       const PbStep *step, GCancellable *cancellable)
{
    g_auto(Round) round = begin_undo(keeper, source, step, cancellable);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    char *refusal = NULL;

    round.keeping.is_required = pb_plan_get_options(plan)->atomic;
    round.present = pb_keeper_open(keeper, &round.keeping, &refusal);
    if (!round.present)
        return refusal ? refusal : g_strdup("stopped before anything was undone");
    if (!refusal && !(refusal = explain_conflict(&round, step->node->name)))
        restore(&round, problems);
    pb_keeper_close(keeper, round.present, 0);
    if (refusal || problems->len == 0)
        return refusal;
    return g_strdup_printf("%s; once that is mended, undo job %s again for the rest",
                           (const char *)problems->pdata[0], step->node->name);
}

char *pb_restorer_undo(PbKeeper *keeper, const PbPlan *plan, const PbStep *step,
                       GCancellable *cancellable)
{
    g_autofree char *path = pb_store_locate_copies(step->node->name);
    g_autoptr(PbCopies) source = pb_copies_open(path);

    if (!source || !pb_copies_are_closed(source))
        return g_strdup_printf("the copies of job %s are no longer kept", step->node->name);

    char *conflict = check_later_steps(keeper, source, plan, step, cancellable);
    return conflict ? conflict : undo_from(keeper, source, plan, step, cancellable);
}
