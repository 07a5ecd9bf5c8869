#include "base/error.h"

#include <gio/gio.h>

static const GDBusErrorEntry NAMES[] = {
    {PB_ERROR_INVALID_REQUEST, "org.planbroker.Error.InvalidRequest"},
    {PB_ERROR_LIMIT_EXCEEDED, "org.planbroker.Error.LimitExceeded"},
    {PB_ERROR_BUSY, "org.planbroker.Error.Busy"},
    {PB_ERROR_ID_CONFLICT, "org.planbroker.Error.IdConflict"},
    {PB_ERROR_NOT_FOUND, "org.planbroker.Error.NotFound"},
    {PB_ERROR_ACCESS_DENIED, "org.planbroker.Error.AccessDenied"},
    {PB_ERROR_FAILED, "org.planbroker.Error.Failed"},
};

GQuark pb_error_quark(void)
{
    static gsize quark;

    g_dbus_error_register_error_domain("planbroker-error", &quark, NAMES, G_N_ELEMENTS(NAMES));
    return (GQuark)quark;
}

gboolean pb_fail(GError **error, PbError code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PB_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return FALSE;
}
