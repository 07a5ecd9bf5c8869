#include "job/tally.h"

#include "base/json.h"
#include "base/lookup.h"
#include "base/text.h"
#include "job/registry.h"
#include "plan/show/render.h"

enum {
    MAX_LISTED_FILES = 200, /* with more, the paths that the plan named stand for them */
    MAX_LISTED_PATHS = 2000,
    MAX_LISTED_DEEDS = 20,
};

struct PbTally {
    PbEntry *entry;
    PbKeeper *keeper;
    GTree *deeds;        /* a line about each, by its step's number */
    GTree *doubts;       /* the same of steps that are deeds only if they have strayed */
    GPtrArray *problems; /* NULL unless it was rolled back */
    char *changes;
    void (*done)(const char *changes, gpointer data);
    gpointer data;
};

static int compare_numbers(gconstpointer one, gconstpointer other, gpointer unused)
{
    return (int)*(const guint *)one - (int)*(const guint *)other;
}

/* Takes `line`. */
static void add_deed(GTree *deeds, guint step, char *line)
{
    g_tree_insert(deeds, g_memdup2(&step, sizeof step), line);
}

void pb_tally_note_step(PbTally *tally, const PbStep *step)
{
    if (!tally || (step->effects->is_whole && !step->effects->strays))
        return;

    g_autofree char *line = pb_render_step_briefly(step);
    if (step->effects->is_whole)
        add_deed(tally->doubts, step->number,
                 g_strconcat(line, " (it may also have changed what a link leads to)", NULL));
    else
        add_deed(tally->deeds, step->number, g_steal_pointer(&line));
}

static gboolean settle_doubt(gpointer key, gpointer line, gpointer data)
{
    const PbTally *tally = data;
    const guint step = *(const guint *)key;

    if (pb_keeper_doubts(tally->keeper, step))
        add_deed(tally->deeds, step, g_strdup(line));
    return FALSE;
}

void pb_tally_note_file(PbTally *tally, const PbFile *file)
{
    if (!tally || file->effects->is_whole)
        return;

    g_autofree char *path = pb_text_excerpt(file->path);
    add_deed(tally->deeds, file->flow->first_step + 1, g_strconcat("its output to ", path, NULL));
}

static gboolean pack_deed(gpointer step, gpointer line, gpointer builder)
{
    g_variant_builder_add(builder, "(us)", *(const guint *)step, line);
    return FALSE;
}

static GVariant *pack_deeds(GTree *deeds)
{
    GVariantBuilder builder = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(PB_DEEDS_TYPE));

    g_tree_foreach(deeds, pack_deed, &builder);
    return g_variant_builder_end(&builder);
}

static gboolean may_keep(const PbPlan *plan)
{
    gboolean may = pb_plan_get_compiled(plan)->keep || pb_plan_get_flow(plan)->may_ask;

    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        may |= pb_plan_get_step(plan, i)->effects->spots->len > 0;
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        may |= pb_plan_get_file(plan, i)->effects->spots->len > 0;
    return may;
}

PbTally *pb_tally_new(const PbPlan *plan, PbEntry *entry, PbEscalator escalator)
{
    if (!may_keep(plan))
        return NULL;

    const guint64 most_bytes = pb_registry_get_config()->copy_bytes;
    g_autofree char *path = pb_store_locate_copies(pb_entry_get_job(entry));
    PbTally *tally =
        g_memdup2(&(PbTally){entry, .deeds = g_tree_new_full(compare_numbers, NULL, g_free, g_free),
                             .doubts = g_tree_new_full(compare_numbers, NULL, g_free, g_free)},
                  sizeof *tally);

    /* After a crash, any of them may have run. */
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        pb_tally_note_file(tally, pb_plan_get_file(plan, i));
    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        pb_tally_note_step(tally, pb_plan_get_step(plan, i));
    tally->keeper = pb_keeper_new(
        pb_copies_new(path, pb_plan_get_requester(plan)->uid, most_bytes, pack_deeds(tally->deeds)),
        entry, escalator, most_bytes);
    g_tree_remove_all(tally->deeds);
    return tally;
}

void pb_tally_free(PbTally *tally)
{
    pb_keeper_free(tally->keeper);
    g_tree_unref(tally->deeds);
    g_tree_unref(tally->doubts);
    g_clear_pointer(&tally->problems, g_ptr_array_unref);
    g_free(tally->changes);
    g_free(tally);
}

PbKeeper *pb_tally_get_keeper(const PbTally *tally)
{
    return tally ? tally->keeper : NULL;
}

static gboolean tell_deed(gpointer step, gpointer line, gpointer problems)
{
    g_ptr_array_add(problems, g_strdup_printf("step %u is not undone: %s", *(const guint *)step,
                                              (const char *)line));
    return ((GPtrArray *)problems)->len >= 2 * MAX_LISTED_DEEDS;
}

void pb_tally_note_rollback(PbTally *tally, const GPtrArray *problems)
{
    const GArray *gaps =
        pb_deltas_get_gaps(pb_copies_get_deltas(pb_keeper_get_copies(tally->keeper)));

    tally->problems = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (guint i = 0; i < problems->len; i++)
        g_ptr_array_add(tally->problems, g_strdup(problems->pdata[i]));
    for (guint i = 0; i < MIN(gaps->len, MAX_LISTED_DEEDS); i++) {
        const PbGap *gap = &g_array_index(gaps, PbGap, i);
        g_autofree char *path = pb_text_quote(gap->named);

        g_ptr_array_add(tally->problems, g_strdup_printf("%s was not put back: %s", path,
                                                         pb_gap_explain(gap->problem)));
    }
    g_tree_foreach(tally->doubts, settle_doubt, tally);
    g_tree_foreach(tally->deeds, tell_deed, tally->problems);
}

/* One that stands for what may lie beneath it ends in a slash. */
static void add_path(GString *out, GHashTable *listed, const char *path, gboolean beneath)
{
    char *whole = g_strconcat(path, beneath && path[1] ? "/" : "", NULL);

    if (g_hash_table_add(listed, whole) && g_hash_table_size(listed) <= MAX_LISTED_PATHS)
        pb_json_add_string(out, NULL, whole);
}

/* Returns whether there is any. */
static gboolean write_files(GString *out, const PbDeltas *deltas)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) changed = pb_deltas_list(deltas);
    g_autoptr(GPtrArray) open = pb_deltas_list_open(deltas);
    const GArray *gaps = pb_deltas_get_gaps(deltas);

    pb_json_begin_array(out, "files");
    for (guint i = 0; i < changed->len; i++) {
        const PbDelta *delta = changed->pdata[i];
        const gboolean is_shown = (changed->len <= MAX_LISTED_FILES &&
                                   pb_delta_is_exposed(delta, PB_IMAGE_SEEN_BY_ALL)) ||
                                  g_str_equal(delta->path, delta->named);

        add_path(out, listed, is_shown ? delta->path : delta->named, !is_shown);
    }
    for (guint i = 0; i < gaps->len; i++)
        add_path(out, listed, g_array_index(gaps, PbGap, i).named, TRUE);
    for (guint i = 0; i < open->len; i++) {
        for (const char *const *named = pb_inventory_get_label(open->pdata[i])->named; *named;
             named++)
            add_path(out, listed, *named, TRUE);
    }
    pb_json_end_array(out);
    if (g_hash_table_size(listed) > MAX_LISTED_PATHS)
        pb_json_add_int(out, "files_left_out", g_hash_table_size(listed) - MAX_LISTED_PATHS);
    return g_hash_table_size(listed) > 0;
}

static char *summarize(const PbCopies *copies, const char *job, const GPtrArray *problems)
{
    const PbDeltas *deltas = pb_copies_get_deltas(copies);
    g_autoptr(GPtrArray) accounts = pb_deltas_list_accounts(deltas);
    g_autoptr(GPtrArray) open = pb_deltas_list_open(deltas);
    g_autofree char *command = g_strconcat("planctl undo ", job, NULL);
    GString *out = g_string_new("{");
    const gboolean has_files = write_files(out, deltas);

    if (pb_copies_are_stored(copies) && accounts->len + open->len > 0)
        pb_json_add_string(out, "undo", command);
    if (problems) {
        pb_json_add_boolean(out, "rolled_back", TRUE);
        pb_json_add_strv(out, "problems", (const char *const *)problems->pdata);
    }
    pb_json_end_object(out);
    return g_string_free(out, !has_files && !problems);
}

/* In a chore. */
static void close_copies(gpointer data)
{
    PbTally *tally = data;
    PbCopies *copies = pb_keeper_get_copies(tally->keeper);

    g_tree_foreach(tally->doubts, settle_doubt, tally);
    pb_copies_close(copies, pack_deeds(tally->deeds));
    tally->changes = summarize(copies, pb_entry_get_job(tally->entry), tally->problems);
}

static void on_closed(gpointer data)
{
    const PbTally *tally = data;

    pb_entry_count_copies(tally->entry);
    tally->done(tally->changes, tally->data);
}

void pb_tally_close(PbTally *tally, void (*done)(const char *changes, gpointer data), gpointer data)
{
    if (!tally) {
        done(NULL, data);
        return;
    }
    tally->done = done;
    tally->data = data;
    pb_keeper_add_chore(tally->keeper, (PbChore){close_copies, on_closed, tally, close_copies});
}

char *pb_tally_recover(const char *job)
{
    g_autofree char *path = pb_store_locate_copies(job);
    g_autoptr(PbCopies) copies = pb_copies_open(path);

    return copies ? summarize(copies, job, NULL) : NULL;
}

GStrv pb_tally_list_paths(const char *changes)
{
    g_autoptr(JsonObject) object = changes ? pb_json_parse_object(changes, NULL) : NULL;

    return pb_lookup_strings(object, "files");
}
