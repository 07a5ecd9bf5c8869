/* The values of one job: named lists of strings, of bounded size. A string is any bytes but NUL,
 * and is trusted for nothing. A list never changes once it is here, so copies of a table share it.
 */
#pragma once

#include <glib.h>

/* The run keeps these two up to date. No plan can set a name that starts with "@". */
#define PB_VALUE_STATUS "@status"
#define PB_VALUE_CLOCK "@clock"

typedef struct PbValues PbValues;

/* An empty list, which owns its strings and whose `pdata` ends with NULL. */
GPtrArray *pb_strings_new(void);
/* Takes `word`. */
GPtrArray *pb_strings_of(char *word);
/* The words, with `separator` between them. */
char *pb_strings_glue(const GPtrArray *words, const char *separator);

PbValues *pb_values_new(void);
PbValues *pb_values_copy(const PbValues *values);
void pb_values_free(PbValues *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbValues, pb_values_free)

/* NULL for one that is not set. `values` may be NULL. */
const GPtrArray *pb_values_get(const PbValues *values, const char *name);
/* Takes `words`. Past a limit, the name is left unset. */
gboolean pb_values_set(PbValues *values, const char *name, GPtrArray *words, GError **error);
void pb_values_forget(PbValues *values, const char *name);

/* Counts memory that is made from values, or will become one, against the job's limit. */
gboolean pb_values_reserve(PbValues *values, gsize bytes, GError **error);
void pb_values_release(PbValues *values, gsize bytes);
