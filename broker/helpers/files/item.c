#include "helpers/files/item.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    int fault;
    const char *word;
    const char *text; /* NULL for the system's own */
} Fault;

static const Fault faults[] = {
    {0, "ok"},
    {EEXIST, "conflict", "something has that name already, and nothing is overwritten"},
    {ENOTEMPTY, "conflict", "something was put into the folder meanwhile"},
    {ENOENT, "not-found"},
    {ENOTDIR, "not-a-folder"},
    {EACCES, "denied"},
    {EPERM, "denied"},
    {EROFS, "denied"},
    {ENOSPC, "no-space"},
    {EDQUOT, "no-space"},
    {ENAMETOOLONG, "bad-name"},
    {EILSEQ, "bad-name", "a name in a zip must be UTF-8 and hold no backslash"},
    {EOPNOTSUPP, "unsupported", "this file system cannot rename without overwriting"},
    {PB_FAULT_BAD_NAME, "bad-name", "a path must be relative, and no name may start with a dot"},
    {PB_FAULT_TOO_DEEP, "too-deep", "folders would be, or are, nested too deeply"},
    {PB_FAULT_INTO_ITSELF, "into-itself", "a folder cannot move into itself"},
    {PB_FAULT_LINK, "link", "a link may lead out of the workspace, and is not followed"},
    {PB_FAULT_MOUNT_POINT, "mount-point", "another file system is not part of the workspace"},
    {PB_FAULT_SPECIAL_FILE, "special-file", "it is neither a file nor a folder"},
};

static const Fault *find_fault(int fault)
{
    static const Fault other = {.word = "failed"};

    for (size_t i = 0; i < PB_COUNT(faults); i++) {
        if (faults[i].fault == fault)
            return &faults[i];
    }
    return &other;
}

const char *pb_fault_word(int fault)
{
    return find_fault(fault)->word;
}

const char *pb_fault_text(int fault)
{
    const char *text = find_fault(fault)->text;

    return text ? text : strerror(fault);
}

bool pb_item_is_root(const char *item)
{
    return strcmp(item, PB_ITEM_ROOT) == 0;
}

bool pb_item_is_valid(const char *item)
{
    for (;;) {
        const size_t length = strcspn(item, "/");

        if (length == 0 || length > NAME_MAX || item[0] == '.')
            return false;
        if (item[length] == '\0')
            return true;
        item += length + 1;
    }
}

unsigned pb_item_depth(const char *item)
{
    unsigned depth = pb_item_is_root(item) ? 0 : 1;

    for (; *item; item++)
        depth += *item == '/';
    return depth;
}

bool pb_item_is_within(const char *item, const char *folder)
{
    const size_t length = strlen(folder);

    return pb_item_is_root(folder) ||
           (strncmp(item, folder, length) == 0 && (item[length] == '\0' || item[length] == '/'));
}

static int open_entry(int parent, const char *name, bool only_folder, int *fd)
{
    pb_autofd int entry = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statx st;

    if (entry < 0 || statx(entry, "", AT_EMPTY_PATH, STATX_TYPE, &st) < 0)
        return errno;
    if (S_ISLNK(st.stx_mode))
        return PB_FAULT_LINK;
    if ((st.stx_attributes & STATX_ATTR_MOUNT_ROOT) && !pb_item_is_root(name))
        return PB_FAULT_MOUNT_POINT;
    if (only_folder && !S_ISDIR(st.stx_mode))
        return ENOTDIR;
    *fd = pb_fd_steal(&entry);
    return 0;
}

int pb_entry_open(int parent, const char *name, int *fd)
{
    return open_entry(parent, name, false, fd);
}

int pb_folder_open(int parent, const char *name, int *fd)
{
    return open_entry(parent, name, true, fd);
}

static int descend(PbItemPlace *place, bool create)
{
    int next = -1;

    if (create && mkdirat(place->parent, place->name, ACCESSPERMS) < 0 && errno != EEXIST)
        return errno;

    const int fault = pb_folder_open(place->parent, place->name, &next);
    pb_fd_close(&place->parent);
    place->parent = next;
    return fault;
}

int pb_item_place_find(PbItemPlace *place, int root, const char *item, bool create)
{
    *place = (PbItemPlace){.parent = -1};
    if (!pb_item_is_root(item) && !pb_item_is_valid(item))
        return PB_FAULT_BAD_NAME;

    int fault = pb_folder_open(root, PB_ITEM_ROOT, &place->parent);
    while (fault == 0) {
        const size_t length = strcspn(item, "/");

        (void)snprintf(place->name, sizeof place->name, "%.*s", (int)length, item);
        if (item[length] == '\0')
            break;
        fault = descend(place, create);
        item += length + 1;
    }
    return fault;
}

void pb_item_place_close(PbItemPlace *place)
{
    pb_fd_close(&place->parent);
}
