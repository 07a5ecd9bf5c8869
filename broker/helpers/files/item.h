/* Paths in a workspace. An item is reached from the root's descriptor one component at a time,
 * never through a link or a mount point, so it lies in the workspace whatever is renamed meanwhile.
 *
 * The workspace's functions return 0 or a fault: an errno value or one of those below. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum {
    PB_FAULT_BAD_NAME = 4096, /* above every errno value */
    PB_FAULT_TOO_DEEP,
    PB_FAULT_INTO_ITSELF,
    PB_FAULT_LINK,
    PB_FAULT_MOUNT_POINT,
    PB_FAULT_SPECIAL_FILE,
};

#define PB_ITEM_ROOT "."

typedef struct {
    int parent; /* O_PATH */
    char name[NAME_MAX + 1];
} PbItemPlace;

#define pb_autoplace __attribute__((cleanup(pb_item_place_close)))

/* The word that a result holds for a fault, or "ok"; and its explanation. */
const char *pb_fault_word(int fault);
const char *pb_fault_text(int fault);

bool pb_item_is_root(const char *item);

/* Whether it is relative, with no empty and no hidden component. The root is not such an item. */
bool pb_item_is_valid(const char *item);

/* The number of components; 0 for the root. */
unsigned pb_item_depth(const char *item);

/* Whether `item` is `folder` or lies beneath it. */
bool pb_item_is_within(const char *item, const char *folder);

/* Opens the entry `name` of `parent` with O_PATH, if it is neither a link nor a mount point. */
int pb_entry_open(int parent, const char *name, int *fd);

/* The same, if it is a folder. */
int pb_folder_open(int parent, const char *name, int *fd);

/* Finds the folder that holds a valid item, which need not exist. The root is "." in itself.
 * With `create`, missing folders on the way are made. */
int pb_item_place_find(PbItemPlace *place, int root, const char *item, bool create);
void pb_item_place_close(PbItemPlace *place);
