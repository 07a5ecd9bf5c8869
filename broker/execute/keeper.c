#include "execute/keeper.h"

#include "base/text.h"
#include "execute/strays.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    RETRY_MILLISECONDS = 100,
    /* For the files that a step creates, of which the look before it knows nothing. */
    CREATION_BYTES = 3 * 1024 * 1024,
};

struct PbKeeper {
    PbCopies *copies;
    PbCopier *copier;
    const PbEntry *entry;
    guint64 most_bytes;
    GHashTable *strayers; /* the numbers of the steps that may have strayed */
    gboolean has_record;  /* on the disk, without which a new daemon would remove the copies */
    GQueue chores;
    PbChore *current;
};

PbKeeper *pb_keeper_new(PbCopies *copies, const PbEntry *entry, PbEscalator escalator,
                        guint64 most_bytes)
{
    return g_memdup2(&(PbKeeper){copies, pb_copier_new(escalator), entry, most_bytes,
                                 g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL)},
                     sizeof(PbKeeper));
}

void pb_keeper_free(PbKeeper *keeper)
{
    pb_copies_free(keeper->copies);
    pb_copier_free(keeper->copier);
    g_hash_table_unref(keeper->strayers);
    g_free(keeper);
}

PbCopies *pb_keeper_get_copies(const PbKeeper *keeper)
{
    return keeper->copies;
}

PbCopier *pb_keeper_get_copier(const PbKeeper *keeper)
{
    return keeper->copier;
}

/* Chores */

static void start_thread(gpointer data);

static void on_chore_done(gpointer data)
{
    PbKeeper *keeper = data;
    g_autofree PbChore *chore = keeper->current;

    keeper->current = g_queue_pop_head(&keeper->chores);
    if (keeper->current)
        start_thread(keeper);
    chore->done(chore->data);
}

static gpointer do_chore(gpointer data)
{
    const PbKeeper *keeper = data;

    keeper->current->work(keeper->current->data);
    g_timeout_add_once(0, on_chore_done, data);
    return NULL;
}

static void start_thread(gpointer data)
{
    PbKeeper *keeper = data;
    g_autoptr(GThread) thread = g_thread_try_new("keeper", do_chore, keeper, NULL);

    if (thread)
        return;
    if (!keeper->current->instead) {
        g_timeout_add_once(RETRY_MILLISECONDS, start_thread, keeper);
        return;
    }
    keeper->current->instead(keeper->current->data);
    g_timeout_add_once(0, on_chore_done, keeper);
}

void pb_keeper_add_chore(PbKeeper *keeper, PbChore model)
{
    PbChore *chore = g_memdup2(&model, sizeof model);

    if (keeper->current) {
        g_queue_push_tail(&keeper->chores, chore);
        return;
    }
    keeper->current = chore;
    start_thread(keeper);
}

/* Looks */

static GBytes *ask_helper(const PbKeeper *keeper, const PbKeeping *keeping)
{
    g_autofree char *requester = g_strdup_printf("%u", pb_copies_get_owner(keeper->copies));
    g_autofree char *bytes = g_strdup_printf("%" G_GUINT64_FORMAT, keeper->most_bytes);
    const PbCopierRun run = {keeping->user,
                             keeping->uid,
                             (const char *const[]){"look", requester, bytes, NULL},
                             pb_copier_begin_orders(),
                             keeper->most_bytes,
                             keeping->cancellable};

    for (guint i = 0; run.orders && i < keeping->spots->len; i++) {
        const PbSpot *spot = keeping->spots->pdata[i];
        const PbImageHeader header = {.flags = spot->manner,
                                      .content_bytes = spot->inside ? strlen(spot->inside) : 0};

        pb_image_write(run.orders, &(PbImageItem){header, spot->path, NULL, spot->inside});
    }
    return run.orders ? pb_copier_run(keeper->copier, &run) : NULL;
}

/* Never NULL. With `pair` 0, no content is kept. */
static PbInventory *look(PbKeeper *keeper, const PbKeeping *keeping, guint pair, gboolean is_after)
{
    g_autofree const char **named = g_new0(const char *, keeping->spots->len + 1);
    const PbLabel label = {pair, is_after, keeping->step, keeping->user, keeping->uid, named};
    g_autoptr(GBytes) image = NULL;

    /* Without the look after a change, that change could never be taken back. */
    for (int tries = 1 + is_after; !image && keeping->spots->len > 0 && tries > 0; tries--)
        image = ask_helper(keeper, keeping);
    for (guint i = 0; i < keeping->spots->len; i++)
        named[i] = keeping->named ? keeping->named[i] : ((PbSpot *)keeping->spots->pdata[i])->path;

    PbInventory *found =
        image ? pb_inventory_new(&label, image, pair ? pb_copies_keep : NULL, keeper->copies)
              : NULL;
    return found ? found : pb_inventory_new_failed(&label, ECHILD);
}

PbInventory *pb_keeper_peek(PbKeeper *keeper, const PbKeeping *keeping)
{
    return look(keeper, keeping, 0, FALSE);
}

/* The first order of which something was not kept, and why; or -1. */
static int find_shortfall(const PbKeeper *keeper, const PbInventory *before, int *problem)
{
    const GPtrArray *items = pb_inventory_get_items(before);

    for (guint i = 0; pb_inventory_get_label(before)->named[i]; i++) {
        if ((*problem = pb_inventory_get_problem(before, i)))
            return (int)i;
    }
    *problem = pb_copies_lack_room(keeper->copies) ? ENOSPC : EFBIG;
    for (guint i = 0; i < items->len; i++) {
        const PbImageHeader *header = &((const PbImageItem *)items->pdata[i])->header;

        if (S_ISREG(header->mode) && !(header->flags & (PB_IMAGE_CONTENT | PB_IMAGE_BARE)))
            return (int)header->origin;
    }
    return -1;
}

static char *refuse(const PbInventory *before, int order, int problem)
{
    g_autofree char *path = pb_text_quote(pb_inventory_get_label(before)->named[order]);

    return g_strdup_printf("no copy of %s can be kept, since %s", path, pb_gap_explain(problem));
}

static PbInventory *look_before(PbKeeper *keeper, const PbKeeping *keeping)
{
    const PbDeltas *deltas = pb_copies_get_deltas(keeper->copies);
    g_autoptr(PbInventory) before = look(keeper, keeping, pb_deltas_count_pairs(deltas) + 1, FALSE);

    return pb_deltas_have_room(deltas, before, keeping->is_restoring ? 0 : CREATION_BYTES)
               ? g_steal_pointer(&before)
               : pb_inventory_new_failed(pb_inventory_get_label(before), PB_DELTAS_FULL);
}

PbInventory *pb_keeper_open(PbKeeper *keeper, const PbKeeping *keeping, char **refusal)
{
    g_autoptr(PbInventory) before = look_before(keeper, keeping);
    int problem = 0;
    const int shortfall = find_shortfall(keeper, before, &problem);

    if (g_cancellable_is_cancelled(keeping->cancellable))
        return NULL;
    if (keeping->is_required && shortfall >= 0) {
        *refusal = refuse(before, shortfall, problem);
        return NULL;
    }
    keeper->has_record = keeper->has_record || pb_entry_sync(keeper->entry, NULL);
    if (pb_copies_add(keeper->copies, before) && keeper->has_record)
        return g_steal_pointer(&before);
    if (keeping->is_required)
        *refusal = refuse(before, 0, ENOSPC);
    else
        pb_copies_disown(keeper->copies);
    return g_steal_pointer(&before);
}

/* `named` gets what the plan called each. Many missing files can have one root. */
static PbEffects *list_roots(const PbInventory *look, GPtrArray *named)
{
    const GPtrArray *items = pb_inventory_get_items(look);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    PbEffects *roots = pb_effects_new();

    for (guint i = 0; i < items->len; i++) {
        const PbImageItem *item = items->pdata[i];
        /* All that comes to be beneath a free name is new. */
        const PbImageFlags manner = (item->header.flags & (PB_IMAGE_TREE | PB_IMAGE_BARE)) |
                                    (item->header.mode ? 0 : PB_IMAGE_TREE);
        PbSpot *same = g_hash_table_lookup(seen, item->path);

        if (!(item->header.flags & PB_IMAGE_ROOT))
            continue;
        if (same) {
            same->manner = (same->manner & manner) | ((same->manner | manner) & PB_IMAGE_TREE);
            continue;
        }
        pb_effects_add_spot(roots, item->path, NULL, manner);
        g_hash_table_insert(seen, (gpointer)item->path, roots->spots->pdata[named->len]);
        g_ptr_array_add(named, (gpointer)pb_inventory_get_label(look)->named[item->header.origin]);
    }
    return roots;
}

/* It looks at the very files again, whatever links have come or gone. */
void pb_keeper_close(PbKeeper *keeper, const PbInventory *before, PbStrays strays)
{
    const PbLabel *label = pb_inventory_get_label(before);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    PbEffects *roots = list_roots(before, named);
    const PbKeeping keeping = {label->user, label->uid, label->step, roots->spots,
                               (const char *const *)named->pdata};
    g_autoptr(PbInventory) after = look(keeper, &keeping, label->pair, TRUE);

    if (pb_strays_are_possible(strays, before, after))
        g_hash_table_add(keeper->strayers, g_memdup2(&label->step, sizeof label->step));
    pb_copies_add(keeper->copies, after);
    pb_effects_free(roots);
}

gboolean pb_keeper_doubts(const PbKeeper *keeper, guint step)
{
    return g_hash_table_contains(keeper->strayers, &step);
}

void pb_keeper_settle(PbKeeper *keeper)
{
    g_autoptr(GPtrArray) open = pb_deltas_list_open(pb_copies_get_deltas(keeper->copies));

    for (guint i = 0; i < open->len; i++) {
        g_autoptr(PbInventory) before = pb_inventory_ref(open->pdata[i]);

        pb_keeper_close(keeper, before, 0);
    }
    pb_copies_close(keeper->copies, NULL);
}
