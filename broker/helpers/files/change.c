#include "helpers/files/change.h"

#include "common/cleanup.h"
#include "helpers/files/item.h"
#include "helpers/files/tree.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_DEPTH = 8,
};

static int make_folder(const PbBatch *batch, const char *item, void *data)
{
    if (!pb_item_is_valid(item))
        return PB_FAULT_BAD_NAME;
    if (pb_item_depth(item) > MAX_DEPTH)
        return PB_FAULT_TOO_DEEP;

    pb_autoplace PbItemPlace place;
    const int fault = pb_item_place_find(&place, batch->root, item, true);
    if (fault != 0)
        return fault;
    return mkdirat(place.parent, place.name, ACCESSPERMS) < 0 ? errno : 0;
}

void pb_workspace_mkdir(PbBatch *batch)
{
    pb_batch_run(batch, make_folder, NULL);
}

static int remove_entry(const PbVisited *entry, void *data)
{
    const int flags = S_ISDIR(entry->st.st_mode) ? AT_REMOVEDIR : 0;

    return unlinkat(entry->parent, entry->name, flags) < 0 ? errno : 0;
}

static int delete_item(const PbBatch *batch, const char *item, void *data)
{
    const PbVisitor visitor = {.with_hidden = true, .after = remove_entry};

    return pb_item_is_valid(item) ? pb_tree_visit(batch->root, item, &visitor) : PB_FAULT_BAD_NAME;
}

void pb_workspace_delete(PbBatch *batch)
{
    pb_batch_run(batch, delete_item, NULL);
}

static int check_depth(const PbVisited *entry, void *data)
{
    const unsigned *new_depth = data;

    return *new_depth + entry->level > MAX_DEPTH ? PB_FAULT_TOO_DEEP : 0;
}

static int rename_place(const PbItemPlace *from, const PbItemPlace *to)
{
    if (renameat2(from->parent, from->name, to->parent, to->name, RENAME_NOREPLACE) == 0)
        return 0;
    return errno == EINVAL ? EOPNOTSUPP : errno;
}

static int relocate(int root, const char *item, const char *new_path)
{
    unsigned new_depth = pb_item_depth(new_path);
    const PbVisitor measure = {.with_hidden = true, .before = check_depth, .data = &new_depth};
    pb_autoplace PbItemPlace from = {.parent = -1};
    pb_autoplace PbItemPlace to = {.parent = -1};

    if (!pb_item_is_valid(item) || !pb_item_is_valid(new_path))
        return PB_FAULT_BAD_NAME;
    if (pb_item_is_within(new_path, item) && strcmp(new_path, item) != 0)
        return PB_FAULT_INTO_ITSELF;

    int fault = pb_tree_visit(root, item, &measure);
    if (fault == 0)
        fault = pb_item_place_find(&from, root, item, false);
    if (fault == 0)
        fault = pb_item_place_find(&to, root, new_path, false);
    return fault != 0 ? fault : rename_place(&from, &to);
}

static int rename_item(const PbBatch *batch, const char *item, void *data)
{
    return relocate(batch->root, item, batch->to);
}

void pb_workspace_rename(PbBatch *batch)
{
    if (batch->items[1])
        errx(EXIT_FAILURE, "rename takes one item; use move for several");
    pb_batch_run(batch, rename_item, NULL);
}

static int move_item(const PbBatch *batch, const char *item, void *data)
{
    const char *slash = strrchr(item, '/');
    const char *name = slash ? slash + 1 : item;
    char new_path[PATH_MAX];

    if (pb_item_is_root(batch->to))
        return relocate(batch->root, item, name);
    if (snprintf(new_path, sizeof new_path, "%s/%s", batch->to, name) >= PATH_MAX)
        return ENAMETOOLONG;
    return relocate(batch->root, item, new_path);
}

void pb_workspace_move(PbBatch *batch)
{
    pb_batch_run(batch, move_item, NULL);
}
