#include "plan/language/values.h"

#include "base/error.h"
#include "plan/language/bounds.h"

#include <string.h>

struct PbValues {
    GHashTable *lists;
    gsize bytes;
};

GPtrArray *pb_strings_new(void)
{
    return g_ptr_array_new_null_terminated(1, g_free, TRUE);
}

GPtrArray *pb_strings_of(char *word)
{
    GPtrArray *words = pb_strings_new();

    g_ptr_array_add(words, word);
    return words;
}

char *pb_strings_glue(const GPtrArray *words, const char *separator)
{
    return words->len > 0 ? g_strjoinv(separator, (char **)words->pdata) : g_strdup("");
}

PbValues *pb_values_new(void)
{
    PbValues *values = g_new0(PbValues, 1);

    values->lists =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return values;
}

PbValues *pb_values_copy(const PbValues *values)
{
    PbValues *copy = pb_values_new();
    GHashTableIter iter;
    gpointer name;
    gpointer words;

    g_hash_table_iter_init(&iter, values->lists);
    while (g_hash_table_iter_next(&iter, &name, &words))
        g_hash_table_insert(copy->lists, g_strdup(name), g_ptr_array_ref(words));
    copy->bytes = values->bytes;
    return copy;
}

void pb_values_free(PbValues *values)
{
    g_hash_table_unref(values->lists);
    g_free(values);
}

const GPtrArray *pb_values_get(const PbValues *values, const char *name)
{
    return values ? g_hash_table_lookup(values->lists, name) : NULL;
}

static gsize measure(const GPtrArray *words)
{
    gsize bytes = 0;

    for (guint i = 0; words && i < words->len; i++)
        bytes += PB_WORD_OVERHEAD_BYTES + strlen(words->pdata[i]);
    return bytes;
}

void pb_values_forget(PbValues *values, const char *name)
{
    values->bytes -= measure(pb_values_get(values, name));
    g_hash_table_remove(values->lists, name);
}

gboolean pb_values_set(PbValues *values, const char *name, GPtrArray *words, GError **error)
{
    g_autoptr(GPtrArray) taken = words;
    const gsize bytes = measure(words);

    pb_values_forget(values, name);
    if (bytes > PB_MAX_VALUE_BYTES)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED, PB_VALUE_TOO_LARGE, PB_MAX_VALUE_BYTES);
    if (!pb_values_reserve(values, bytes, error))
        return FALSE;
    g_hash_table_insert(values->lists, g_strdup(name), g_steal_pointer(&taken));
    return TRUE;
}

gboolean pb_values_reserve(PbValues *values, gsize bytes, GError **error)
{
    if (values->bytes + bytes > PB_MAX_JOB_VALUE_BYTES)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                       "the job's values take more than %d bytes; use files or pipes",
                       PB_MAX_JOB_VALUE_BYTES);
    values->bytes += bytes;
    return TRUE;
}

void pb_values_release(PbValues *values, gsize bytes)
{
    values->bytes -= bytes;
}
