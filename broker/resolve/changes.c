#include "resolve/changes.h"

#include "base/error.h"
#include "common/exposure.h"
#include "plan/bound/spots.h"
#include "plan/bound/writes.h"
#include "plan/language/member.h"
#include "resolve/glimpse.h"
#include "resolve/report.h"
#include "store/store.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MAX_UNDO_STEPS = 16,
    MAX_MEASURED_FILES = 4 * PB_IMAGE_MAX_FILES, /* for one request */
};

typedef struct {
    const PbChangeTerms *terms;
    guint64 bytes_left;
    guint files_left;
    GHashTable *measured; /* by path */
    PbHunkRoom hunks_left;
    guint undos;
} Forecast;

static void find_obstacles(Forecast *forecast, PbEffects *effects, const PbAccount *account)
{
    PbAllowance left = {forecast->bytes_left, PB_IMAGE_MAX_FILES};

    if (!account || forecast->files_left < PB_IMAGE_MAX_FILES)
        return;
    for (guint i = 0; i < effects->spots->len; i++) {
        PbSpot *spot = effects->spots->pdata[i];
        /* One copy serves all the steps that name a file. */
        const gboolean is_new = spot->inside || (spot->manner & PB_IMAGE_BARE) ||
                                g_hash_table_add(forecast->measured, spot->path);
        PbAllowance whole = {forecast->terms->copy_bytes, left.files};
        const int obstacle = pb_glimpse_find_obstacle(spot, account->uid, is_new ? &left : &whole);

        left.files = MIN(left.files, whole.files);
        spot->obstacle = obstacle ? pb_gap_explain(obstacle) : NULL;
        if (obstacle)
            left.bytes = forecast->bytes_left;
        forecast->bytes_left = left.bytes;
    }
    forecast->files_left -= PB_IMAGE_MAX_FILES - left.files;
}

static void complete(Forecast *forecast, PbEffects *effects, const PbAccount *account)
{
    find_obstacles(forecast, effects, account);
    for (guint i = effects->diffs->len; i-- > 0;) {
        if (!pb_glimpse_make_diff(effects->diffs->pdata[i], &forecast->hunks_left))
            g_ptr_array_remove_index(effects->diffs, i);
    }
}

/* The step finds out about every file. This spares a person the question where anybody could. */
static gboolean is_plainly_changed(const PbDelta *delta)
{
    const gboolean is_known = (delta->after->header.flags & PB_IMAGE_HASHED) &&
                              pb_delta_is_exposed(delta, PB_IMAGE_READ_BY_ALL);
    g_autoptr(GBytes) now = is_known ? pb_glimpse_read(delta->path) : NULL;
    guint8 hash[PB_HASH_BYTES];

    if (!now)
        return FALSE;
    pb_hash_bytes(g_bytes_get_data(now, NULL), g_bytes_get_size(now), hash);
    return memcmp(hash, delta->after->content, sizeof hash) != 0 &&
           !((delta->before->header.flags & PB_IMAGE_HASHED) &&
             memcmp(hash, delta->before->content, sizeof hash) == 0);
}

/* Takes `summary` and `hunks`. */
static void add_reversal(PbEffects *effects, const char *path, char *summary, char *hunks)
{
    g_ptr_array_add(effects->reversals,
                    g_memdup2(&(PbReversal){g_strdup(path), summary, hunks}, sizeof(PbReversal)));
}

/* `spots` has those of `effects` by path, and `summed` the paths that stand for unlisted files. */
static void add_delta(PbEffects *effects, PbReporter *reporter, const PbDelta *delta,
                      GHashTable *spots, GHashTable *summed)
{
    PbSpot *spot = g_hash_table_lookup(spots, delta->named);
    char *hunks = NULL;

    if (!spot) {
        pb_effects_add_spot(effects, delta->named, NULL, 0);
        spot = effects->spots->pdata[effects->spots->len - 1];
        g_hash_table_insert(spots, spot->path, spot);
    }
    if (!g_str_equal(delta->path, delta->named))
        spot->manner = PB_IMAGE_TREE;
    if (pb_report_may_see(reporter, delta) && effects->reversals->len < PB_MAX_REPORTED_FILES) {
        char *summary = pb_report_describe(reporter, delta, &hunks);

        add_reversal(effects, delta->path, summary, hunks);
    } else if (g_hash_table_add(summed, spot->path)) {
        add_reversal(effects, delta->named,
                     g_strdup(pb_report_may_see(reporter, delta)
                                  ? "and all else that the job changed there"
                                  : "all that the job changed there, which is private"),
                     NULL);
    }
}

static gboolean add_deltas(PbEffects *effects, const PbCopies *copies, const PbNode *node,
                           const PbAccount *account, PbHunkRoom *left, GError **error)
{
    g_autoptr(GPtrArray) deltas = pb_deltas_list(pb_copies_get_deltas(copies));
    g_autoptr(GHashTable) spots = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) summed = g_hash_table_new(g_str_hash, g_str_equal);
    PbReporter reporter = {copies, PB_EVERYONE, .is_reversed = TRUE, .hunks_left = left};

    for (guint i = 0; i < deltas->len; i++) {
        const PbDelta *delta = deltas->pdata[i];

        if (delta->flaw || delta->uid != account->uid || !g_str_equal(delta->user, account->name))
            continue;
        if (is_plainly_changed(delta)) {
            g_autofree char *name = pb_delta_name_publicly(delta);

            return pb_fail(error, PB_ERROR_INVALID_REQUEST, PB_CHANGED_SINCE, name, node->name);
        }
        add_delta(effects, &reporter, delta, spots, summed);
    }
    return effects->spots->len > 0 ||
           pb_refuse(error, node->pointer, NULL,
                     "job %s has no file for %s to put back; \"planctl undo\" finds the right "
                     "accounts",
                     node->name, account->name);
}

static gboolean is_first_of_its_job(const PbCompiled *compiled, guint index)
{
    const PbCompiledStep *steps = (const PbCompiledStep *)compiled->steps->data;

    for (guint i = 0; i < index; i++) {
        if (steps[i].work == PB_WORK_UNDO &&
            g_str_equal(steps[i].node->name, steps[index].node->name))
            return FALSE;
    }
    return TRUE;
}

static gboolean resolve_undo(Forecast *forecast, const PbFacts *facts, const PbCompiled *compiled,
                             guint index, GError **error)
{
    const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, index);
    const PbAccount *account = pb_facts_find_account(facts, step->context.user);
    const PbNode *node = step->node;
    PbEffects *effects = facts->step_effects->pdata[index];
    g_autofree char *path = pb_store_locate_copies(node->name);
    g_autoptr(PbCopies) copies = pb_copies_open(path);

    if (++forecast->undos > MAX_UNDO_STEPS)
        return pb_refuse(error, node->pointer, NULL, "a plan has at most %d undo steps; split it",
                         MAX_UNDO_STEPS);
    if (!copies || (pb_copies_get_owner(copies) != facts->requester->uid &&
                    facts->requester->uid != 0 && !forecast->terms->may_review))
        return pb_refuse(error, node->pointer, "job",
                         "no job of yours with this id has saved copies; see \"planctl history\"");
    if (!pb_copies_are_closed(copies))
        return pb_refuse(error, node->pointer, "job",
                         "it is still running, or was cut off; once it has ended, use \"planctl "
                         "undo\" or call its method Changes first");
    if (is_first_of_its_job(compiled, index))
        g_ptr_array_extend_and_steal(effects->caveats, pb_report_list_caveats(copies));
    return !account || add_deltas(effects, copies, node, account, &forecast->hunks_left, error);
}

gboolean pb_resolve_changes(PbFacts *facts, const PbRequest *request, const PbChangeTerms *terms,
                            GError **error)
{
    const PbCompiled *compiled = pb_request_get_compiled(request);
    g_autoptr(GHashTable) measured = g_hash_table_new(g_str_hash, g_str_equal);
    Forecast forecast = {terms,
                         terms->copy_bytes,
                         MAX_MEASURED_FILES,
                         measured,
                         {PB_MAX_HUNK_BYTES, PB_MAX_HUNK_LINES}};

    pb_spots_find(facts, compiled);
    if (terms->makes_diffs)
        pb_writes_find(facts, compiled);
    complete(&forecast, facts->keep, facts->keeper);
    for (guint i = 0; i < compiled->files->len; i++) {
        const PbContext *context = &g_array_index(compiled->files, PbCompiledFile, i).context;

        complete(&forecast, facts->file_effects->pdata[i],
                 pb_facts_find_account(facts, context->user));
    }
    for (guint i = 0; i < compiled->steps->len; i++) {
        const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, i);

        complete(&forecast, facts->step_effects->pdata[i],
                 pb_facts_find_account(facts, step->context.user));
        if (step->work == PB_WORK_UNDO && !resolve_undo(&forecast, facts, compiled, i, error))
            return FALSE;
    }
    return TRUE;
}
