#include "agent-client/shell/model/notes.h"

#include "base/text.h"

#include <glib/gi18n.h>

void pb_notes_add_fall_back(GPtrArray *notes, const char *user, const char *directory,
                            PbAudience audience)
{
    g_autofree char *quoted = pb_text_quote(directory);
    g_autofree char *note =
        g_strdup_printf(_("%s cannot enter %s, so its steps run in /; %s chooses a directory"),
                        user, quoted, audience == PB_AUDIENCE_TOOL ? "cwd" : "--cwd");

    if (notes && !g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
        g_ptr_array_add(notes, g_steal_pointer(&note));
}
