#include "plan/language/findings.h"

#include "base/error.h"
#include "common/pattern.h"
#include "plan/language/values.h"

#include <string.h>

static gboolean take_names(const GString *answer, gsize *at, GPtrArray *words)
{
    for (; *at < answer->len && answer->str[*at]; *at += strlen(answer->str + *at) + 1)
        g_ptr_array_add(words, g_strdup(answer->str + *at));
    return (*at)++ < answer->len;
}

GPtrArray *pb_findings_read(const GPtrArray *patterns, const GPtrArray *texts,
                            const GString *answer, GError **error)
{
    g_autoptr(GPtrArray) words = pb_strings_new();
    gsize at = 0;

    for (guint i = 0; i < MIN(patterns->len, texts->len); i++) {
        const guint before = words->len;

        if (answer && pb_pattern_has_wildcard(patterns->pdata[i]) &&
            !take_names(answer, &at, words)) {
            pb_fail(error, PB_ERROR_FAILED,
                    "the search for file names ended early, so none is used; run the plan again");
            return NULL;
        }
        if (words->len == before)
            g_ptr_array_add(words, g_strdup(texts->pdata[i]));
    }
    return g_steal_pointer(&words);
}
