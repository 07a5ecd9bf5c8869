/* The input is what copy helpers answer that were taken over: images, one after another, which
 * count in turn as the looks before and after a change. What is accepted reads back the same from
 * the store's form, and gives deltas that can be named. */
#include "store/deltas.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* NULL where the bytes are no image. */
static PbInventory *take_look(PbImageReader *reader, guint number)
{
    static const char *const NAMED[] = {"/a", "/b/c", "/d", NULL};
    const PbLabel label = {1 + (number / 2), number % 2, 1, "root", 0, NAMED};
    g_autoptr(GBytes) image = g_bytes_new_static(reader->next, reader->left);

    for (PbImageItem item; pb_image_read(reader, &item) == 1;)
        continue;
    return pb_inventory_new(&label, image, NULL, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PbImageReader reader = {(const char *)data, size};
    PbDeltas *deltas = pb_deltas_new();

    for (guint number = 0;; number++) {
        g_autoptr(PbInventory) look = take_look(&reader, number);

        if (!look)
            break;

        g_autoptr(GBytes) packed = pb_inventory_pack(look);
        g_autoptr(PbInventory) stored = pb_inventory_unpack(packed);
        g_assert_nonnull(stored);
        g_assert_cmpuint(pb_inventory_get_items(stored)->len, ==,
                         pb_inventory_get_items(look)->len);
        pb_deltas_add(deltas, stored);
    }

    g_autoptr(GPtrArray) changed = pb_deltas_list(deltas);
    for (guint i = 0; i < changed->len; i++) {
        g_autofree char *name = pb_delta_name_publicly(changed->pdata[i]);

        g_assert_true(g_utf8_validate(name, -1, NULL));
    }
    pb_deltas_free(deltas);
    return 0;
}
