#include "resolve/hunks.h"

PbHunkRoom pb_hunks_measure(const char *hunks)
{
    PbHunkRoom size = {0};

    for (; hunks[size.bytes]; size.bytes++)
        size.lines += hunks[size.bytes] == '\n';
    return size;
}

gboolean pb_hunks_take_room(const char *hunks, PbHunkRoom *left)
{
    const PbHunkRoom size = pb_hunks_measure(hunks);

    if (size.bytes > left->bytes || size.lines > left->lines)
        return FALSE;
    *left = (PbHunkRoom){left->bytes - size.bytes, left->lines - size.lines};
    return TRUE;
}
