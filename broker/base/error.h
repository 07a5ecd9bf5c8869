/* The one error domain, and its names on D-Bus. */
#pragma once

#include <glib.h>

typedef enum {
    PB_ERROR_INVALID_REQUEST,
    PB_ERROR_LIMIT_EXCEEDED,
    PB_ERROR_BUSY,
    PB_ERROR_ID_CONFLICT,
    PB_ERROR_NOT_FOUND,
    PB_ERROR_ACCESS_DENIED,
    PB_ERROR_FAILED,
} PbError;

#define PB_ERROR (pb_error_quark())

/* The first call registers the domain with GDBus, which then translates in both directions. */
GQuark pb_error_quark(void);

/* Sets `error` and returns FALSE. */
gboolean pb_fail(GError **error, PbError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
