#include "resolve/seal.h"

#include "base/error.h"
#include "store/store.h"

#include <sys/random.h>

#define KEY_FILE PB_RUNTIME_DIR "/seal-key"

enum {
    KEY_BYTES = 32,
    SEAL_DIGITS = 32,
};

static gpointer load_key(gpointer unused)
{
    g_autofree char *key = NULL;
    gsize length = 0;

    if (g_file_get_contents(KEY_FILE, &key, &length, NULL) && length == KEY_BYTES)
        return g_steal_pointer(&key);
    key = g_realloc(key, KEY_BYTES);
    if (getrandom(key, KEY_BYTES, 0) != KEY_BYTES)
        return NULL;
    /* Where this fails, the key lasts as long as the daemon. */
    g_file_set_contents_full(KEY_FILE, key, KEY_BYTES, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
    return g_steal_pointer(&key);
}

char *pb_seal_make(uid_t requester, const char *request, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const guchar *key = g_once(&once, load_key, NULL);
    g_autofree char *text = g_strdup_printf("%u:%s", requester, request);

    if (!key) {
        pb_fail(error, PB_ERROR_FAILED, "the broker gets no random bytes, so no job was made");
        return NULL;
    }

    g_autofree char *hash = g_compute_hmac_for_string(G_CHECKSUM_SHA256, key, KEY_BYTES, text, -1);

    return g_strndup(hash, SEAL_DIGITS);
}
