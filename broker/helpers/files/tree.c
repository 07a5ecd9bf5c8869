#include "helpers/files/tree.h"

#include "common/cleanup.h"
#include "helpers/files/item.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum {
    /* A sandboxed step can nest folders without end. Each level takes a descriptor. */
    MAX_LEVELS = 256,
};

static int visit(PbVisited *entry, const PbVisitor *visitor);

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by MAX_LEVELS */
static int visit_child(const PbVisited *folder, int fd, const char *name, const PbVisitor *visitor)
{
    pb_autofree char *path = NULL;

    if (!pb_item_is_root(folder->path) && asprintf(&path, "%s/%s", folder->path, name) < 0) {
        path = NULL;
        return ENOMEM;
    }

    PbVisited child = {fd, name, path ? path : name, folder->level + 1};
    return visit(&child, visitor);
}

/* Sets *beneath to the first fault of an entry, and returns that of the folder itself. */
static int visit_children(const PbVisited *folder, const PbVisitor *visitor, int *beneath)
{
    pb_autofree struct dirent **names = NULL;
    pb_autofd int fd = -1;

    if (folder->level >= MAX_LEVELS)
        return PB_FAULT_TOO_DEEP;

    const int fault = pb_folder_open(folder->parent, folder->name, &fd);
    if (fault != 0)
        return fault;

    const int count =
        scandirat(fd, ".", &names, visitor->with_hidden ? is_child : is_visible, alphasort);
    if (count < 0)
        return errno;
    for (int i = 0; i < count; i++) {
        const int found = visit_child(folder, fd, names[i]->d_name, visitor);

        if (*beneath == 0)
            *beneath = found;
        free(names[i]);
    }
    return 0;
}

static int visit(PbVisited *entry, const PbVisitor *visitor)
{
    int fault = fstatat(entry->parent, entry->name, &entry->st, AT_SYMLINK_NOFOLLOW) ? errno : 0;
    int beneath = 0;

    if (fault == 0 && visitor->before)
        fault = visitor->before(entry, visitor->data);
    if (fault == 0 && S_ISDIR(entry->st.st_mode))
        fault = visit_children(entry, visitor, &beneath);
    if (fault == 0 && beneath == 0 && visitor->after)
        fault = visitor->after(entry, visitor->data);

    if (fault == 0 || (entry->level > 0 && fault == ENOENT))
        return beneath;
    if (entry->level > 0 && visitor->on_fault)
        return visitor->on_fault(entry->path, fault, visitor->data);
    return fault;
}
/* NOLINTEND(misc-no-recursion) */

int pb_tree_visit(int root, const char *item, const PbVisitor *visitor)
{
    pb_autoplace PbItemPlace place;
    const int fault = pb_item_place_find(&place, root, item, false);
    PbVisited entry = {place.parent, place.name, item};

    return fault != 0 ? fault : visit(&entry, visitor);
}
