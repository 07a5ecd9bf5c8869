#include "agent-client/shell/syntax/arena.h"

typedef struct {
    gpointer data;
    GDestroyNotify release;
} Item;

struct PbArena {
    GArray *items;
};

PbArena *pb_arena_new(void)
{
    PbArena *arena = g_new(PbArena, 1);

    arena->items = g_array_new(FALSE, FALSE, sizeof(Item));
    return arena;
}

void pb_arena_free(PbArena *arena)
{
    for (guint i = arena->items->len; i-- > 0;) {
        const Item *item = &g_array_index(arena->items, Item, i);

        item->release(item->data);
    }
    g_array_unref(arena->items);
    g_free(arena);
}

gpointer pb_arena_keep(PbArena *arena, gpointer data, GDestroyNotify release)
{
    const Item item = {data, release};

    if (data)
        g_array_append_val(arena->items, item);
    return data;
}

gpointer pb_arena_alloc(PbArena *arena, gsize size)
{
    return pb_arena_keep(arena, g_malloc0(size), g_free);
}

char *pb_arena_take(PbArena *arena, char *text)
{
    return pb_arena_keep(arena, text, g_free);
}

char *pb_arena_printf(PbArena *arena, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pb_arena_take(arena, text);
}

static void free_string(gpointer string)
{
    g_string_free(string, TRUE);
}

GString *pb_arena_string(PbArena *arena)
{
    return pb_arena_keep(arena, g_string_new(NULL), free_string);
}

GPtrArray *pb_arena_array(PbArena *arena)
{
    return pb_arena_keep(arena, g_ptr_array_new_null_terminated(1, NULL, TRUE),
                         (GDestroyNotify)g_ptr_array_unref);
}
