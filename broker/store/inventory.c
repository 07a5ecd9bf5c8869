#include "store/inventory.h"

#include <string.h>
#include <sys/stat.h>

#define PACKED_TYPE "(ubusuaayay)"

enum {
    MAX_ROOTS = 2, /* of one order: a link, and what it leads to */
};

struct PbInventory {
    PbLabel label;
    GVariant *packed;
    GPtrArray *items;
    GHashTable *by_path;
    GHashTable *trees;   /* the roots beneath which it looked, or beneath which nothing can be */
    GHashTable *folders; /* a root's path -> the PbImageHeader of its directory */
    int *problems;
};

void pb_hash_bytes(const char *bytes, gsize length, guint8 hash[PB_HASH_BYTES])
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    gsize size = PB_HASH_BYTES;

    g_checksum_update(sum, (const guchar *)bytes, (gssize)length);
    g_checksum_get_digest(sum, hash, &size);
}

static PbImageReader begin_reading(GBytes *image)
{
    return (PbImageReader){g_bytes_get_data(image, NULL), g_bytes_get_size(image)};
}

/* One file that is too large makes the step one that cannot be undone, so the rest needs no room.
 */
static gboolean has_all_contents(GBytes *image)
{
    PbImageReader reader = begin_reading(image);
    gboolean all = TRUE;

    for (PbImageItem item; all && pb_image_read(&reader, &item) == 1;)
        all =
            !S_ISREG(item.header.mode) || (item.header.flags & (PB_IMAGE_CONTENT | PB_IMAGE_BARE));
    return all;
}

static void strip_item(FILE *out, PbImageItem item, PbContentKeeper keep, gpointer data)
{
    const gboolean is_read = S_ISREG(item.header.mode) && (item.header.flags & PB_IMAGE_CONTENT);
    guint8 hash[PB_HASH_BYTES];

    item.header.flags &= ~(guint32)(PB_IMAGE_HASHED | PB_IMAGE_LINKED | PB_IMAGE_CONTENT);
    if (is_read) {
        pb_hash_bytes(item.content, item.header.content_bytes, hash);
        item.header.flags |= PB_IMAGE_HASHED;
        if (keep && keep(hash, item.content, item.header.content_bytes, data))
            item.header.flags |= PB_IMAGE_CONTENT;
        item.content = (const char *)hash;
    }
    if (!S_ISLNK(item.header.mode))
        item.header.content_bytes = is_read ? sizeof hash : 0;
    pb_image_write(out, &item);
}

static GVariant *strip(GBytes *image, PbContentKeeper keep, gpointer data)
{
    PbImageReader reader = begin_reading(image);
    g_autofree char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    PbImageItem item;
    int more = -1;

    while (out && ftell(out) < PB_IMAGE_SPARE_BYTES && (more = pb_image_read(&reader, &item)) == 1)
        strip_item(out, item, keep, data);
    if (!out)
        return NULL;
    pb_image_write(out, &(PbImageItem){0});
    if (fclose(out) != 0 || more != 0)
        return NULL;
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, length, 1);
}

static gboolean read_items(PbInventory *inventory, PbImageReader reader)
{
    const guint orders = g_strv_length((GStrv)inventory->label.named);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(PbImageItem));
    g_autofree guint *roots = g_new0(guint, orders + 1);
    guint files = 0;
    PbImageItem item;
    int more;

    inventory->problems = g_new0(int, orders + 1);
    while ((more = pb_image_read(&reader, &item)) == 1) {
        if (item.header.origin >= orders ||
            ((item.header.flags & PB_IMAGE_HASHED) && item.header.content_bytes != PB_HASH_BYTES))
            return FALSE;
        if (item.header.problem)
            inventory->problems[item.header.origin] = item.header.problem;
        else if (!(item.header.flags & PB_IMAGE_FOLDER) &&
                 (item.header.flags & PB_IMAGE_ROOT ? ++roots[item.header.origin] > MAX_ROOTS
                                                    : ++files > PB_IMAGE_MAX_FILES))
            return FALSE;
        g_array_append_val(all, item);
    }
    for (guint i = 0; i < all->len; i++) {
        item = g_array_index(all, PbImageItem, i);
        if (inventory->problems[item.header.origin] || (item.header.flags & PB_IMAGE_FOLDER))
            continue;

        const PbImageHeader *previous = &g_array_index(all, PbImageItem, i - (i > 0)).header;
        if (previous->flags & PB_IMAGE_FOLDER)
            g_hash_table_insert(inventory->folders, (gpointer)item.path,
                                g_memdup2(previous, sizeof *previous));

        PbImageItem *kept = g_memdup2(&item, sizeof item);
        const PbImageItem *earlier = g_hash_table_lookup(inventory->by_path, kept->path);
        g_ptr_array_add(inventory->items, kept);
        if (!earlier || !(earlier->header.flags & PB_IMAGE_HASHED))
            g_hash_table_insert(inventory->by_path, (gpointer)kept->path, kept);
        if ((item.header.flags & PB_IMAGE_TREE) || !S_ISDIR(item.header.mode))
            g_hash_table_insert(inventory->trees, (gpointer)kept->path, kept);
    }
    return more == 0;
}

/* Takes `packed`, which may be floating. */
static PbInventory *open_packed(GVariant *packed)
{
    g_autoptr(PbInventory) inventory = g_atomic_rc_box_new0(PbInventory);
    PbLabel *label = &inventory->label;
    g_autoptr(GVariant) image = NULL;

    inventory->packed = g_variant_take_ref(packed);
    inventory->items = g_ptr_array_new_with_free_func(g_free);
    inventory->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    inventory->trees = g_hash_table_new(g_str_hash, g_str_equal);
    inventory->folders = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    /* Once it is serialized, its parts point into it. */
    g_variant_get_data(packed);
    g_variant_get(packed, "(ubu&su^a&ay@ay)", &label->pair, &label->is_after, &label->step,
                  &label->user, &label->uid, &label->named, &image);
    return read_items(inventory,
                      (PbImageReader){g_variant_get_data(image), g_variant_get_size(image)})
               ? g_steal_pointer(&inventory)
               : NULL;
}

static PbInventory *pack_and_open(const PbLabel *label, GVariant *image)
{
    return open_packed(g_variant_new("(ubusu^aay@ay)", label->pair, label->is_after, label->step,
                                     label->user, label->uid, label->named, image));
}

PbInventory *pb_inventory_new(const PbLabel *label, GBytes *image, PbContentKeeper keep,
                              gpointer data)
{
    GVariant *stripped = strip(image, keep && has_all_contents(image) ? keep : NULL, data);

    return stripped ? pack_and_open(label, stripped) : NULL;
}

PbInventory *pb_inventory_new_failed(const PbLabel *label, int problem)
{
    g_autoptr(GByteArray) image = g_byte_array_new();
    const guint orders = g_strv_length((GStrv)label->named);

    for (guint i = 0; i <= orders; i++) {
        const PbImageHeader header = {i, .problem = problem,
                                      .path_bytes = i < orders ? sizeof "/" : 0};

        g_byte_array_append(image, (const guint8 *)&header, sizeof header);
        g_byte_array_append(image, (const guint8 *)"/", header.path_bytes);
    }
    return pack_and_open(
        label, g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, image->data, image->len, 1));
}

PbInventory *pb_inventory_unpack(GBytes *packed)
{
    return open_packed(g_variant_new_from_bytes(G_VARIANT_TYPE(PACKED_TYPE), packed, FALSE));
}

GBytes *pb_inventory_pack(const PbInventory *inventory)
{
    return g_variant_get_data_as_bytes(inventory->packed);
}

PbInventory *pb_inventory_ref(PbInventory *inventory)
{
    return g_atomic_rc_box_acquire(inventory);
}

static void inventory_clear(gpointer data)
{
    PbInventory *inventory = data;

    g_hash_table_unref(inventory->by_path);
    g_hash_table_unref(inventory->trees);
    g_hash_table_unref(inventory->folders);
    g_ptr_array_unref(inventory->items);
    g_free((gpointer)inventory->label.named);
    g_variant_unref(inventory->packed);
    g_free(inventory->problems);
}

void pb_inventory_unref(PbInventory *inventory)
{
    g_atomic_rc_box_release_full(inventory, inventory_clear);
}

const PbLabel *pb_inventory_get_label(const PbInventory *inventory)
{
    return &inventory->label;
}

const GPtrArray *pb_inventory_get_items(const PbInventory *inventory)
{
    return inventory->items;
}

int pb_inventory_get_problem(const PbInventory *inventory, guint origin)
{
    return inventory->problems[origin];
}

static const PbImageItem *find_tree(const PbInventory *inventory, const char *path)
{
    g_autofree char *above = g_strdup(path);
    const PbImageItem *tree = NULL;

    for (char *slash; !tree && (slash = strrchr(above, '/'));) {
        *slash = '\0';
        tree = g_hash_table_lookup(inventory->trees, above);
    }
    return tree;
}

const PbImageItem *pb_inventory_find(const PbInventory *inventory, const char *path)
{
    static const PbImageItem NOTHING = {.path = "/"};
    const PbImageItem *item = g_hash_table_lookup(inventory->by_path, path);

    return item || !find_tree(inventory, path) ? item : &NOTHING;
}

const char *pb_inventory_find_named(const PbInventory *inventory, const char *path)
{
    const PbImageItem *item = g_hash_table_lookup(inventory->by_path, path);

    item = item ? item : find_tree(inventory, path);
    return item ? inventory->label.named[item->header.origin] : NULL;
}

PbImageHeader pb_inventory_find_folder(const PbInventory *inventory, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    const PbImageHeader *folder = g_hash_table_lookup(inventory->folders, path);
    const PbImageItem *item = g_hash_table_lookup(inventory->by_path, above);

    return folder ? *folder : item ? item->header : (PbImageHeader){0};
}

PbImageItem *pb_state_copy(const PbImageItem *item)
{
    const PbImageHeader *header = &item->header;
    const gsize path_bytes = strlen(item->path) + 1;
    PbImageItem *copy =
        g_malloc(sizeof *copy + path_bytes + header->attribute_bytes + header->content_bytes);
    char *next = (char *)(copy + 1);

    *copy = (PbImageItem){*header, next, next + path_bytes,
                          next + path_bytes + header->attribute_bytes};
    next = mempcpy(next, item->path, path_bytes);
    if (header->attribute_bytes)
        next = mempcpy(next, item->attributes, header->attribute_bytes);
    if (header->content_bytes)
        memcpy(next, item->content, header->content_bytes);
    return copy;
}

static gboolean are_equal(const char *one, gsize length, const char *other, gsize other_length)
{
    return length == other_length && (length == 0 || memcmp(one, other, length) == 0);
}

static gboolean have_same_time(const PbImageHeader *one, const PbImageHeader *other)
{
    return one->seconds == other->seconds && one->nanoseconds == other->nanoseconds;
}

gboolean pb_state_has_same_content(const PbImageItem *one, const PbImageItem *other)
{
    const PbImageHeader *first = &one->header;
    const PbImageHeader *second = &other->header;

    if ((first->mode & S_IFMT) != (second->mode & S_IFMT))
        return FALSE;
    if (S_ISLNK(first->mode) || (first->flags & second->flags & PB_IMAGE_HASHED))
        return are_equal(one->content, first->content_bytes, other->content, second->content_bytes);
    if (S_ISREG(first->mode))
        return first->size == second->size && have_same_time(first, second);
    return !(S_ISCHR(first->mode) || S_ISBLK(first->mode)) || first->size == second->size;
}

gboolean pb_state_is_same(const PbImageItem *one, const PbImageItem *other)
{
    const PbImageHeader *first = &one->header;
    const PbImageHeader *second = &other->header;

    return first->mode == second->mode && first->uid == second->uid && first->gid == second->gid &&
           are_equal(one->attributes, first->attribute_bytes, other->attributes,
                     second->attribute_bytes) &&
           pb_state_has_same_content(one, other);
}

gboolean pb_state_is_untouched(const PbImageItem *one, const PbImageItem *other)
{
    return pb_state_is_same(one, other) &&
           (!S_ISREG(one->header.mode) || have_same_time(&one->header, &other->header));
}

static gboolean has_capabilities(const PbImageItem *state)
{
    static const char NAME[] = "security.capability";

    return state->header.attribute_bytes > 0 &&
           memmem(state->attributes, state->header.attribute_bytes, NAME, sizeof NAME);
}

gboolean pb_state_has_lost_privilege(const PbImageItem *was, const PbImageItem *now)
{
    return (was->header.mode & ~now->header.mode & (S_ISUID | S_ISGID)) ||
           (has_capabilities(was) && !has_capabilities(now));
}

/* An access list that lets somebody write shows in the group's bits. A look without content is for
 * chmod, which rewrites such a list but names nobody new in it. */
gboolean pb_state_admits_writer(const PbImageItem *was, const PbImageItem *now)
{
    const PbImageHeader *first = &was->header;
    const PbImageHeader *second = &now->header;
    const guint32 shared = second->mode & (S_IWGRP | S_IWOTH);
    const gboolean has_same_list =
        (second->flags & PB_IMAGE_BARE) || are_equal(was->attributes, first->attribute_bytes,
                                                     now->attributes, second->attribute_bytes);

    if (!S_ISREG(first->mode) || !S_ISREG(second->mode))
        return FALSE;
    return (second->uid != 0 && second->uid != first->uid) ||
           (shared && ((shared & ~first->mode) || second->gid != first->gid || !has_same_list ||
                       pb_state_has_lost_privilege(was, now)));
}
