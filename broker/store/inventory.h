/* What one look of the copy helper found, without the files' contents. It trusts nothing in the
 * image: that is only as true as the account that made it. Pure. */
#pragma once

#include "common/image.h"

#include <glib.h>
#include <sys/types.h>

enum {
    PB_HASH_BYTES = 32,
};

typedef struct {
    guint pair; /* the looks before and after one change share a number, from 1 */
    gboolean is_after;
    guint step; /* from 1, or 0 for the plan as a whole */
    const char *user;
    uid_t uid;
    const char *const *named; /* for each of the helper's orders, the path that the plan named */
} PbLabel;

typedef struct PbInventory PbInventory;

/* Returns whether the bytes, which have this SHA-256, are kept. */
typedef gboolean (*PbContentKeeper)(const guint8 *hash, const char *bytes, gsize length,
                                    gpointer data);

/* Of an image from the helper; NULL if that is damaged, or has more than a helper finds. `keep` may
 * be NULL. Afterwards a file has PB_IMAGE_CONTENT only if it was kept. */
PbInventory *pb_inventory_new(const PbLabel *label, GBytes *image, PbContentKeeper keep,
                              gpointer data);
/* One in which each order has that problem. Never NULL. */
PbInventory *pb_inventory_new_failed(const PbLabel *label, int problem);
PbInventory *pb_inventory_ref(PbInventory *inventory);
void pb_inventory_unref(PbInventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbInventory, pb_inventory_unref)

/* Its form in the store. The second gives NULL for bytes that are damaged. */
GBytes *pb_inventory_pack(const PbInventory *inventory);
PbInventory *pb_inventory_unpack(GBytes *packed);

const PbLabel *pb_inventory_get_label(const PbInventory *inventory);
/* PbImageItem: those of the orders that had no problem. */
const GPtrArray *pb_inventory_get_items(const PbInventory *inventory);
/* The errno of an order, or 0. */
int pb_inventory_get_problem(const PbInventory *inventory, guint origin);

/* NULL where it did not look. Where it found nothing, the item has no mode, and may have the path
 * of one above. */
const PbImageItem *pb_inventory_find(const PbInventory *inventory, const char *path);
/* What the plan named for that look to be made. NULL where it did not look. */
const char *pb_inventory_find_named(const PbInventory *inventory, const char *path);
/* The directory that held it. Without a mode where that is not known. */
PbImageHeader pb_inventory_find_folder(const PbInventory *inventory, const char *path);

/* In one allocation. */
PbImageItem *pb_state_copy(const PbImageItem *item);
/* Where one of two files has no hash, their sizes and times count. */
gboolean pb_state_has_same_content(const PbImageItem *one, const PbImageItem *other);
/* Type, content, owner, mode and attributes. */
gboolean pb_state_is_same(const PbImageItem *one, const PbImageItem *other);
/* A file's time counts too. Otherwise a write that changed nothing would confirm a guess at it. */
gboolean pb_state_is_untouched(const PbImageItem *one, const PbImageItem *other);
/* A set-ID bit, or its capabilities. */
gboolean pb_state_has_lost_privilege(const PbImageItem *was, const PbImageItem *now);
/* Whether somebody can write to the file now whose bytes must not pass for what it was: another
 * owner than root, anybody new, or anybody but its owner if it had a privilege. */
gboolean pb_state_admits_writer(const PbImageItem *was, const PbImageItem *now);

void pb_hash_bytes(const char *bytes, gsize length, guint8 hash[PB_HASH_BYTES]);
