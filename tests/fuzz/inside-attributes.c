/* The input is an image's extended attributes. Those that are taken account for each byte before
 * the place where the list stops. */
#include "tests/fuzz/helpers.h"

#include "helpers/copies/attributes.c" /* NOLINT(bugprone-suspicious-include) */

void pbt_check_attributes(char *bytes, gsize length)
{
    g_autofree char *exact = g_memdup2(bytes, length); /* without the NUL */
    const PbImageItem item = {{.attribute_bytes = (uint32_t)length},
                              .attributes = exact ? exact : ""};
    PbImageReader list = {item.attributes, length};
    g_autoptr(GString) again = g_string_new(NULL);

    for (Attribute attribute; take_attribute(&list, &attribute);) {
        g_assert_true(is_wanted(&item, attribute.name));
        g_string_append_len(again, attribute.name, (gssize)strlen(attribute.name) + 1);
        g_string_append_len(again, (const char *)&attribute.length, sizeof attribute.length);
        g_string_append_len(again, attribute.value, attribute.length);
    }
    g_assert_cmpmem(again->str, again->len, bytes, length - list.left);
}
