/* Visits an item and all beneath it, in the order of the names' bytes. It enters no link and no
 * mount point, and goes on after a fault. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
    int parent;
    const char *name;
    const char *path; /* from the workspace's root */
    unsigned level;   /* 0 for the item itself */
    struct stat st;   /* of the name a moment ago; something else may have it now */
} PbVisited;

/* Each function may be NULL, and returns 0 or a fault. */
typedef struct {
    bool with_hidden;
    int (*before)(const PbVisited *entry, void *data); /* a fault keeps the visit out of a folder */
    int (*after)(const PbVisited *entry, void *data);  /* not after a fault in or beneath it */
    int (*on_fault)(const char *path, int fault, void *data); /* beneath the item; 0 forgives */
    void *data;
} PbVisitor;

/* Returns the first fault. An entry that vanishes beneath the item is none. */
int pb_tree_visit(int root, const char *item, const PbVisitor *visitor);
