#include "job/later.h"

#include "plan/language/bounds.h"

enum {
    MAX_LASTING_BYTES = 4 * PB_MAX_FILLING_BYTES,
    MAX_RECENT_BYTES = 256 * 1024,
};

typedef struct {
    PbPlan *plan;
    guint place;
} Granted;

/* Forgetting is safe: it is then checked again. */
typedef struct {
    GHashTable *granted; /* by a filling's key */
    gsize bytes;
    gsize most_bytes;
} Memory;

struct PbLater {
    PbHearingParts parts;
    PbPeer *requester;
    void (*changed)(gpointer data);
    gpointer data;
    GQueue wishes;
    guint idle;
    PbHearing *hearing; /* about the first wish */
    guint questions;    /* before that */
    /* What a loop gets from a rule must not push out what cannot be had so easily again. */
    Memory lasting;
    Memory recent;
};

static void granted_free(gpointer data)
{
    pb_plan_unref(((Granted *)data)->plan);
    g_free(data);
}

static Memory make_memory(gsize most_bytes)
{
    return (Memory){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, granted_free), 0,
                    most_bytes};
}

static void remember(Memory *memory, const PbDocket *docket)
{
    g_autofree guint *places = pb_docket_locate(docket);

    if (memory->bytes > memory->most_bytes) {
        g_hash_table_remove_all(memory->granted);
        memory->bytes = 0;
    }
    for (guint i = 0; i < docket->fillings->len; i++) {
        const PbFilling *filling = docket->fillings->pdata[i];
        const Granted granted = {pb_plan_ref(docket->plan), places[i]};

        g_hash_table_insert(memory->granted, g_strdup(filling->key),
                            g_memdup2(&granted, sizeof granted));
        memory->bytes += filling->bytes;
    }
}

static const Granted *recall(const PbLater *later, const PbFilling *filling)
{
    const Granted *granted = g_hash_table_lookup(later->lasting.granted, filling->key);

    return granted ? granted : g_hash_table_lookup(later->recent.granted, filling->key);
}

static GPtrArray *list_ungranted(const PbLater *later, const PbWish *wish)
{
    const GPtrArray *wished = pb_wish_get_fillings(wish);
    GPtrArray *fillings = pb_fillings_new();

    for (guint i = 0; i < wished->len; i++) {
        if (!recall(later, wished->pdata[i]))
            g_ptr_array_add(fillings, pb_filling_ref(wished->pdata[i]));
    }
    return fillings;
}

static GPtrArray *on_widen(gpointer data)
{
    PbLater *later = data;
    const PbWish *wish = g_queue_peek_head(&later->wishes);
    const GPtrArray *wished = pb_wish_get_fillings(wish);
    g_autoptr(GPtrArray) foreseen = pb_wish_foresee(wish);
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *more = pb_fillings_new();

    g_autoptr(GHashTable) templates = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < wished->len; i++) {
        const PbFilling *filling = wished->pdata[i];

        g_hash_table_add(keys, filling->key);
        g_hash_table_add(templates, (gpointer)filling->flow);
    }
    for (guint i = 0; i < foreseen->len; i++) {
        PbFilling *filling = foreseen->pdata[i];

        /* A template that is shown for one round is shown for all. */
        if (!g_hash_table_contains(keys, filling->key) && !recall(later, filling) &&
            (g_hash_table_contains(templates, filling->flow) ||
             !pb_grounds_may_cover(later->parts.grounds, filling)))
            g_ptr_array_add(more, pb_filling_ref(filling));
    }
    return more;
}

static void on_changed(gpointer data)
{
    const PbLater *later = data;

    later->changed(later->data);
}

static void serve(gpointer data);

static void serve_soon(PbLater *later)
{
    if (!later->idle)
        later->idle = g_timeout_add_once(0, serve, later);
}

static void end_hearing(PbLater *later)
{
    const gboolean waited = pb_hearing_is_waiting(later->hearing);

    g_clear_pointer(&later->hearing, pb_hearing_end);
    if (waited)
        on_changed(later);
    serve_soon(later);
}

static void note_strays(GPtrArray *strays, const PbDocket *docket)
{
    for (guint i = 0; i < docket->fillings->len; i++) {
        const PbFilling *filling = docket->fillings->pdata[i];

        if (filling->differs && !g_ptr_array_find(strays, filling->flow, NULL))
            g_ptr_array_add(strays, (gpointer)filling->flow);
    }
}

static void on_ended(const PbDocket *granted, const PbFault *fault, gpointer data)
{
    PbLater *later = data;
    const gboolean lasts = later->parts.grounds->questions > later->questions ||
                           pb_wish_is_for_cleanup(g_queue_peek_head(&later->wishes));

    if (granted) {
        remember(lasts ? &later->lasting : &later->recent, granted);
        note_strays(later->parts.grounds->strays, granted);
    }
    end_hearing(later);
    if (fault)
        pb_wish_refuse(g_queue_pop_head(&later->wishes), fault);
}

/* Granting one can add or withdraw others, so each turn deals with one. */
static void serve(gpointer data)
{
    static const PbHearingEvents EVENTS = {on_widen, on_changed, on_ended};
    PbLater *later = data;
    PbWish *first = g_queue_peek_head(&later->wishes);

    later->idle = 0;
    for (GList *link = g_queue_peek_nth_link(&later->wishes, later->hearing != NULL); link;
         link = link->next) {
        PbWish *wish = link->data;
        g_autoptr(GPtrArray) ungranted = list_ungranted(later, wish);
        const Granted *granted = recall(later, pb_wish_get_fillings(wish)->pdata[0]);

        if (ungranted->len == 0) {
            g_queue_delete_link(&later->wishes, link);
            serve_soon(later);
            pb_wish_grant(wish, granted->plan, granted->place);
            return;
        }
    }
    if (!first || later->hearing)
        return;
    later->questions = later->parts.grounds->questions;
    later->hearing = pb_hearing_begin(&later->parts, list_ungranted(later, first),
                                      pb_wish_may_ask(first), later->requester, &EVENTS, later);
}

PbLater *pb_later_new(const PbHearingParts *parts, PbPeer *requester,
                      void (*changed)(gpointer data), gpointer data)
{
    const PbLater later = {*parts,
                           pb_peer_ref(requester),
                           changed,
                           data,
                           .lasting = make_memory(MAX_LASTING_BYTES),
                           .recent = make_memory(MAX_RECENT_BYTES)};

    return g_memdup2(&later, sizeof later);
}

void pb_later_free(PbLater *later)
{
    g_clear_handle_id(&later->idle, g_source_remove);
    g_hash_table_unref(later->lasting.granted);
    g_hash_table_unref(later->recent.granted);
    pb_peer_unref(later->requester);
    g_free(later);
}

void pb_later_add(PbLater *later, PbWish *wish)
{
    g_queue_push_tail(&later->wishes, wish);
    serve_soon(later);
}

void pb_later_withdraw(PbLater *later, PbWish *wish)
{
    if (later->hearing && wish == g_queue_peek_head(&later->wishes))
        end_hearing(later);
    g_queue_remove(&later->wishes, wish);
}

void pb_later_adopt(PbLater *later, PbPeer *requester)
{
    pb_peer_replace(&later->requester, requester);
    if (later->hearing)
        pb_hearing_adopt(later->hearing, requester);
}

const PbHearing *pb_later_get_hearing(const PbLater *later)
{
    return later->hearing;
}
