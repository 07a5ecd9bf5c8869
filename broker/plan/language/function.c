#include "plan/language/function.h"

#include "plan/language/bounds.h"

#include <string.h>

gboolean pb_application_add(PbApplication *call, char *word)
{
    g_ptr_array_add(call->result, word);
    *call->work -= (gssize)strlen(word) + PB_WORD_OVERHEAD_BYTES;
    return *call->work >= 0;
}

gboolean pb_application_add_number(PbApplication *call, gint64 number)
{
    return pb_application_add(call, g_strdup_printf("%" G_GINT64_FORMAT, number));
}
