/* Owns what one compilation allocates, so that trees and states can share their parts freely. */
#pragma once

#include <glib.h>

typedef struct PbArena PbArena;

PbArena *pb_arena_new(void);
void pb_arena_free(PbArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbArena, pb_arena_free)

/* Returns `data`, which may be NULL, and releases it with the arena. */
gpointer pb_arena_keep(PbArena *arena, gpointer data, GDestroyNotify release);

gpointer pb_arena_alloc(PbArena *arena, gsize size);
char *pb_arena_take(PbArena *arena, char *text);
char *pb_arena_printf(PbArena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
GString *pb_arena_string(PbArena *arena);

/* Its `pdata` ends with NULL, so an array of strings can serve as an argv. */
GPtrArray *pb_arena_array(PbArena *arena);
