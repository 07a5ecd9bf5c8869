#include "execute/strays.h"

#include <sys/stat.h>

static gboolean leads_outside(const PbInventory *look, const PbImageItem *link)
{
    g_autofree char *folder = g_path_get_dirname(link->path);
    g_autofree char *text = g_strndup(link->content, link->header.content_bytes);
    g_autofree char *target = g_canonicalize_filename(text, folder);

    return !pb_inventory_find(look, target);
}

static PbStrays find_way(const PbInventory *before, const PbImageItem *link)
{
    const PbImageItem *was = pb_inventory_find(before, link->path);

    if (!was)
        return 0;
    if (!pb_state_is_same(was, link))
        return PB_STRAYS_BY_NEW_LINKS;
    /* A root's target has been looked at. */
    return !(link->header.flags & PB_IMAGE_ROOT) && was->header.inode == link->header.inode &&
                   leads_outside(before, link)
               ? PB_STRAYS_BY_OLD_LINKS
               : 0;
}

gboolean pb_strays_are_possible(PbStrays ways, const PbInventory *before, const PbInventory *after)
{
    const GPtrArray *items = pb_inventory_get_items(after);

    for (guint i = 0; ways && i < items->len; i++) {
        const PbImageItem *item = items->pdata[i];

        if (S_ISLNK(item->header.mode) && (find_way(before, item) & ways))
            return TRUE;
    }
    return FALSE;
}
