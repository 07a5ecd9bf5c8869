#include "store/deltas.h"

#include "base/text.h"
#include "base/words.h"
#include "common/walk.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_OPEN_BYTES = 4 * PB_IMAGE_SPARE_BYTES, /* of the looks that wait for their second */
};

typedef struct {
    PbInventory *look;
    guint began;
} Opening;

struct PbDeltas {
    GHashTable *by_path;
    GQueue open; /* Opening, newest first */
    GArray *gaps;
    GStringChunk *strings;
    guint clock;
    guint last_end;
    guint pairs;
    gsize weight; /* of all the deltas */
};

/* One change, between its two looks. */
typedef struct {
    PbDeltas *deltas;
    const Opening *opening;
    const PbInventory *after;
    GPtrArray *touched; /* PbDelta */
    gboolean has_loss;
} Merge;

static void delta_free(gpointer data)
{
    PbDelta *delta = data;

    g_free(delta->path);
    g_free(delta->before);
    g_free(delta->after);
    g_free(delta);
}

static void opening_free(gpointer data)
{
    pb_inventory_unref(((Opening *)data)->look);
    g_free(data);
}

PbDeltas *pb_deltas_new(void)
{
    const PbDeltas deltas = {g_hash_table_new_full(g_str_hash, g_str_equal, NULL, delta_free),
                             .gaps = g_array_new(FALSE, FALSE, sizeof(PbGap)),
                             .strings = g_string_chunk_new(NAME_MAX)};

    return g_memdup2(&deltas, sizeof deltas);
}

void pb_deltas_free(PbDeltas *deltas)
{
    g_hash_table_unref(deltas->by_path);
    g_queue_clear_full(&deltas->open, opening_free);
    g_array_unref(deltas->gaps);
    g_string_chunk_free(deltas->strings);
    g_free(deltas);
}

static void add_gap(PbDeltas *deltas, const char *named, int problem)
{
    const PbGap gap = {g_string_chunk_insert_const(deltas->strings, named), problem};

    for (guint i = 0; i < deltas->gaps->len; i++) {
        if (g_array_index(deltas->gaps, PbGap, i).named == gap.named)
            return;
    }
    g_array_append_val(deltas->gaps, gap);
}

/* A look for a change of mode reads no content, so it borrows that of another look at the same. */
static PbImageItem *copy_with_content(const PbImageItem *state, const PbImageItem *donor)
{
    const guint32 flags = PB_IMAGE_HASHED | PB_IMAGE_CONTENT;
    PbImageItem item = *state;

    if (!(item.header.flags & PB_IMAGE_HASHED) && (donor->header.flags & PB_IMAGE_HASHED) &&
        pb_state_has_same_content(state, donor)) {
        item.header.flags |= donor->header.flags & flags;
        item.header.flags &=
            donor->header.flags | ~(guint32)(PB_IMAGE_READ_BY_ALL | PB_IMAGE_READ_BY_REQUESTER);
        item.header.content_bytes = donor->header.content_bytes;
        item.content = donor->content;
    }
    return pb_state_copy(&item);
}

static void set_state(PbImageItem **state, PbImageItem *fresh)
{
    g_free(*state);
    *state = fresh;
}

/* As a root, with its directory and the path that the plan named. */
static gsize weigh(const char *path, const char *named, const PbImageItem *state)
{
    return (2 * sizeof(PbImageHeader)) + sizeof "/" + strlen(path) + 1 + strlen(named) +
           state->header.attribute_bytes + MAX(state->header.content_bytes, PB_HASH_BYTES);
}

/* What a change adds to the weight of `delta`, which may be NULL. */
static gsize weigh_growth(const PbDelta *delta, const char *path, const char *named,
                          const PbImageItem *before, const PbImageItem *after)
{
    const gsize had = delta ? delta->weight : 0;
    const gsize first = weigh(path, named, before);
    const gsize second = weigh(path, named, after);
    const gsize most = MAX(first, second);

    return most > had ? most - had : 0;
}

static void begin_delta(const Merge *merge, PbDelta *delta, const PbImageItem *before)
{
    const PbLabel *label = pb_inventory_get_label(merge->opening->look);

    if (delta->user && !g_str_equal(delta->user, label->user))
        delta->named = g_string_chunk_insert_const(
            merge->deltas->strings, pb_inventory_find_named(merge->opening->look, delta->path));
    delta->user = g_string_chunk_insert_const(merge->deltas->strings, label->user);
    delta->uid = label->uid;
    delta->flaw = PB_FLAW_NONE;
    delta->began = merge->opening->began;
    delta->folder = pb_inventory_find_folder(merge->opening->look, delta->path);
    set_state(&delta->before, pb_state_copy(before));
}

/* An account can make up what its helper finds. So of what another has changed, it is believed only
 * about a file that was left as its own, or a free name in its own directory. */
static gboolean may_speak(const PbLabel *label, const PbDelta *delta, const PbImageItem *after)
{
    const PbImageHeader *left = delta->after->header.mode ? &delta->after->header : &delta->folder;

    return label->uid == 0 || label->uid == delta->uid ||
           (left->uid == label->uid && (!after->header.mode || after->header.uid == label->uid));
}

/* `named` is NULL for a path that has a delta already. */
static void merge_path(Merge *merge, const char *path, const char *named)
{
    PbDeltas *deltas = merge->deltas;
    const PbImageItem *before = pb_inventory_find(merge->opening->look, path);
    const PbImageItem *after = pb_inventory_find(merge->after, path);
    PbDelta *delta = g_hash_table_lookup(deltas->by_path, path);
    const gboolean encloses = delta && merge->opening->began < delta->began;

    if (!before || !after || (delta && delta->ended == deltas->clock) ||
        (!encloses && pb_state_is_untouched(before, after)) ||
        (delta && !may_speak(pb_inventory_get_label(merge->after), delta, after)))
        return;
    if (!delta) {
        delta = g_memdup2(
            &(PbDelta){g_strdup(path), g_string_chunk_insert_const(deltas->strings, named)},
            sizeof *delta);
        g_hash_table_insert(deltas->by_path, delta->path, delta);
    }
    if (!delta->before || encloses)
        begin_delta(merge, delta, before);
    else if (delta->ended < merge->opening->began && !pb_state_is_same(delta->after, before))
        delta->flaw = PB_FLAW_MIXED;
    else if (delta->uid == pb_inventory_get_label(merge->after)->uid)
        set_state(&delta->before, copy_with_content(delta->before, before));
    set_state(&delta->after, copy_with_content(after, delta->after ? delta->after : after));
    delta->was_opened |= pb_state_admits_writer(delta->before, after);
    if (delta->was_opened && !delta->flaw && S_ISREG(delta->before->header.mode) &&
        !(delta->before->header.flags & PB_IMAGE_CONTENT))
        delta->flaw = PB_FLAW_OPENED;

    const gsize growth = weigh_growth(delta, path, delta->named, before, after);
    delta->weight += growth;
    deltas->weight += growth;
    delta->ended = deltas->clock;
    g_ptr_array_add(merge->touched, delta);
    merge->has_loss |= S_ISREG(before->header.mode) && !(before->header.flags & PB_IMAGE_CONTENT) &&
                       !pb_state_has_same_content(before, after);
}

static void merge_items(Merge *merge, const PbInventory *look)
{
    const GPtrArray *items = pb_inventory_get_items(look);

    for (guint i = 0; i < items->len; i++) {
        const PbImageItem *item = items->pdata[i];

        merge_path(merge, item->path, pb_inventory_get_label(look)->named[item->header.origin]);
    }
}

/* After "mv" of a file that was too large, taking away its new name would destroy it. So a loss
 * counts for all that the step did. */
static void close_pair(PbDeltas *deltas, const Opening *opening, const PbInventory *after)
{
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    g_autoptr(GList) earlier =
        opening->began < deltas->last_end ? g_hash_table_get_keys(deltas->by_path) : NULL;
    Merge merge = {deltas, opening, after, touched};
    const PbInventory *const looks[] = {opening->look, after};

    for (gsize i = 0; i < G_N_ELEMENTS(looks); i++) {
        merge_items(&merge, looks[i]);
        for (guint order = 0; pb_inventory_get_label(looks[i])->named[order]; order++)
            merge.has_loss |= pb_inventory_get_problem(looks[i], order) != 0;
    }
    for (const GList *path = earlier; path; path = path->next)
        merge_path(&merge, path->data, NULL);
    for (guint i = 0; merge.has_loss && i < touched->len; i++)
        ((PbDelta *)touched->pdata[i])->flaw = PB_FLAW_LOST;
    deltas->last_end = deltas->clock;
}

/* What the files in `look` add. Without `after`, each that exists may yet change. */
static gsize weigh_look(const PbDeltas *deltas, GHashTable *seen, const PbInventory *look,
                        const PbInventory *before, const PbInventory *after)
{
    const GPtrArray *items = pb_inventory_get_items(look);
    gsize growth = 0;

    for (guint i = 0; i < items->len; i++) {
        const PbImageItem *item = items->pdata[i];
        const PbDelta *delta = g_hash_table_lookup(deltas->by_path, item->path);
        const PbImageItem *was = pb_inventory_find(before, item->path);
        const PbImageItem *now = after ? pb_inventory_find(after, item->path) : was;

        if (!was || !now || !g_hash_table_add(seen, (gpointer)item->path))
            continue;
        if (after ? delta || !pb_state_is_untouched(was, now) : !delta && was->header.mode)
            growth +=
                weigh_growth(delta, item->path,
                             pb_inventory_get_label(look)->named[item->header.origin], was, now);
    }
    return growth;
}

static gsize measure_look(const PbInventory *look)
{
    g_autoptr(GBytes) packed = pb_inventory_pack(look);

    return g_bytes_get_size(packed);
}

gboolean pb_deltas_have_room(const PbDeltas *deltas, const PbInventory *look, gsize spare)
{
    const PbLabel *label = pb_inventory_get_label(look);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    gsize weight = deltas->weight + spare + sizeof(PbImageHeader);
    gsize open_bytes = 0;

    if (!label->is_after) {
        weight += weigh_look(deltas, seen, look, look, NULL);
        open_bytes = measure_look(look);
    }
    for (const GList *link = deltas->open.head; link; link = link->next) {
        const PbInventory *open = ((const Opening *)link->data)->look;

        if (!label->is_after) {
            weight += weigh_look(deltas, seen, open, open, NULL);
            open_bytes += measure_look(open);
        } else if (pb_inventory_get_label(open)->pair == label->pair) {
            weight += weigh_look(deltas, seen, open, open, look);
            weight += weigh_look(deltas, seen, look, open, look);
        }
    }
    return weight <= PB_IMAGE_SPARE_BYTES && open_bytes <= MAX_OPEN_BYTES;
}

void pb_deltas_add(PbDeltas *deltas, PbInventory *look)
{
    const PbLabel *label = pb_inventory_get_label(look);

    deltas->clock++;
    deltas->pairs = MAX(deltas->pairs, label->pair);
    for (guint i = 0; label->named[i]; i++) {
        if (pb_inventory_get_problem(look, i))
            add_gap(deltas, label->named[i], pb_inventory_get_problem(look, i));
    }
    if (!label->is_after) {
        g_queue_push_head(
            &deltas->open,
            g_memdup2(&(Opening){pb_inventory_ref(look), deltas->clock}, sizeof(Opening)));
        return;
    }
    for (GList *link = deltas->open.head; link; link = link->next) {
        Opening *opening = link->data;

        if (pb_inventory_get_label(opening->look)->pair != label->pair)
            continue;
        close_pair(deltas, opening, look);
        g_queue_delete_link(&deltas->open, link);
        opening_free(opening);
        return;
    }
}

GPtrArray *pb_deltas_list_open(const PbDeltas *deltas)
{
    GPtrArray *looks = g_ptr_array_new();

    for (const GList *link = deltas->open.head; link; link = link->next)
        g_ptr_array_add(looks, ((Opening *)link->data)->look);
    return looks;
}

guint pb_deltas_count_pairs(const PbDeltas *deltas)
{
    return deltas->pairs;
}

static int compare_paths(gconstpointer one, gconstpointer other)
{
    return strcmp((*(PbDelta *const *)one)->path, (*(PbDelta *const *)other)->path);
}

GPtrArray *pb_deltas_list(const PbDeltas *deltas)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iter;
    gpointer delta;

    g_hash_table_iter_init(&iter, deltas->by_path);
    while (g_hash_table_iter_next(&iter, NULL, &delta)) {
        if (!pb_state_is_untouched(((PbDelta *)delta)->before, ((PbDelta *)delta)->after))
            g_ptr_array_add(list, delta);
    }
    g_ptr_array_sort(list, compare_paths);
    return list;
}

const GArray *pb_deltas_get_gaps(const PbDeltas *deltas)
{
    return deltas->gaps;
}

static int compare_beginnings(gconstpointer one, gconstpointer other)
{
    return (int)(*(PbDelta *const *)one)->began - (int)(*(PbDelta *const *)other)->began;
}

static gboolean have_same_user(gconstpointer one, gconstpointer other)
{
    return ((const PbDelta *)one)->user == ((const PbDelta *)other)->user;
}

GPtrArray *pb_deltas_list_accounts(const PbDeltas *deltas)
{
    g_autoptr(GPtrArray) all = pb_deltas_list(deltas);
    GPtrArray *firsts = g_ptr_array_new();

    g_ptr_array_sort(all, compare_beginnings);
    for (guint i = 0; i < all->len; i++) {
        if (!((PbDelta *)all->pdata[i])->flaw &&
            !g_ptr_array_find_with_equal_func(firsts, all->pdata[i], have_same_user, NULL))
            g_ptr_array_insert(firsts, 0, all->pdata[i]);
    }
    return firsts;
}

PbImageHeader pb_deltas_find_folder(const PbDeltas *deltas, const PbDelta *delta)
{
    g_autofree char *path = g_path_get_dirname(delta->path);
    const PbDelta *above = g_hash_table_lookup(deltas->by_path, path);

    if (!above || above->flaw || above->user != delta->user || !S_ISDIR(above->before->header.mode))
        return delta->folder;

    PbImageHeader folder = above->before->header;
    if (!S_ISDIR(above->after->header.mode) || above->after->header.inode != folder.inode)
        folder.inode = 0;
    return folder;
}

gboolean pb_delta_is_exposed(const PbDelta *delta, PbImageFlags flag)
{
    const PbImageHeader *before = &delta->before->header;
    const PbImageHeader *after = &delta->after->header;

    return (!before->mode || (before->flags & flag)) && (!after->mode || (after->flags & flag));
}

/* A privilege goes with a change of owner, which may have been under another name, or unseen. */
gboolean pb_delta_needs_new_file(const PbDelta *delta)
{
    return S_ISREG(delta->before->header.mode) &&
           (delta->was_opened || ((delta->before->header.flags & PB_IMAGE_CONTENT) &&
                                  pb_state_has_lost_privilege(delta->before, delta->after)));
}

static int compare_inodes(gconstpointer one, gconstpointer other)
{
    const PbImageHeader *first = &(*(PbDelta *const *)one)->before->header;
    const PbImageHeader *second = &(*(PbDelta *const *)other)->before->header;

    if (first->device != second->device)
        return first->device < second->device ? -1 : 1;
    return (first->inode > second->inode) - (first->inode < second->inode);
}

static gboolean loses_links(const PbDelta *delta, guint names)
{
    return S_ISREG(delta->before->header.mode) && names < delta->before->header.links &&
           pb_delta_is_exposed(delta, PB_IMAGE_SEEN_BY_ALL) &&
           (!pb_state_has_same_content(delta->before, delta->after) ||
            pb_delta_needs_new_file(delta));
}

GHashTable *pb_deltas_find_parted(const PbDeltas *deltas)
{
    g_autoptr(GPtrArray) all = pb_deltas_list(deltas);
    GHashTable *parted = g_hash_table_new(NULL, NULL);

    g_ptr_array_sort(all, compare_inodes);
    for (guint first = 0, end = 0; first < all->len; first = end) {
        while (end < all->len && compare_inodes(&all->pdata[first], &all->pdata[end]) == 0)
            end++;
        for (guint i = first; i < end; i++) {
            if (loses_links(all->pdata[i], end - first))
                g_hash_table_add(parted, all->pdata[i]);
        }
    }
    return parted;
}

char *pb_delta_name_publicly(const PbDelta *delta)
{
    const gboolean is_seen = pb_delta_is_exposed(delta, PB_IMAGE_SEEN_BY_ALL);
    g_autofree char *quoted = pb_text_quote(is_seen ? delta->path : delta->named);

    return g_strconcat(is_seen || g_str_equal(delta->path, delta->named) ? "" : "a file in ",
                       quoted, NULL);
}

const char *pb_flaw_explain(PbFlaw flaw)
{
    return flaw == PB_FLAW_MIXED ? "something else changed it too while the job ran"
           : flaw == PB_FLAW_OPENED
               ? "somebody else could write to it, and no copy of its content was kept"
               : "not all that its step changed could be kept";
}

const char *pb_gap_explain(int problem)
{
    switch (problem) {
    case EFBIG:
        return WN_("it is too large to keep");
    case E2BIG:
        return WN_("it holds too many files to keep");
    case PB_DELTAS_FULL:
        return WN_("the job has changed too many files to keep more");
    case ENOSPC:
        return WN_("the job store has no room for a copy");
    case ENOTEMPTY:
        return WN_("somebody else can change that directory, or one in it");
    case EBUSY:
        return WN_("a file system is mounted in it");
    case ENOTSUP:
        return WN_("it is a setting of the kernel");
    case PB_WALK_UNSAFE:
        return WN_("it leads through a link that somebody else could have planted");
    case ESTALE:
        return WN_("something else changed it at the same moment");
    case PB_IMAGE_ELSEWHERE:
        return WN_("its directory is not the one that it was in, or is open to more");
    case ECHILD:
        return WN_("the helper that reads it failed or was stopped");
    default:
        return g_strerror(problem);
    }
}
