#include "base/error.h"

#include "base/names.h"

#include <errno.h>
#include <gio/gio.h>
#include <signal.h>
#include <string.h>

enum {
    REFUSED = PB_STATUS_REFUSED,
    CANCELLED = PB_STATUS_SIGNAL + SIGINT,
};

/* planbroker-plan(5) prints this table. */
static const PbErrorInfo ERRORS[PB_ERROR_COUNT] = {
    [PB_ERROR_INVALID_REQUEST] = {"InvalidRequest", PB_RETRY_NO, REFUSED},
    [PB_ERROR_LIMIT_EXCEEDED] = {"LimitExceeded", PB_RETRY_NO, REFUSED},
    [PB_ERROR_BUSY] = {"Busy", PB_RETRY_LATER, REFUSED, "busy", PB_JOB_DENIED},
    [PB_ERROR_ID_CONFLICT] = {"IdConflict", PB_RETRY_NO, REFUSED},
    [PB_ERROR_NOT_FOUND] = {"NotFound", PB_RETRY_NO, REFUSED},
    [PB_ERROR_ACCESS_DENIED] = {"AccessDenied", PB_RETRY_NO, REFUSED},
    [PB_ERROR_FAILED] = {"Failed", PB_RETRY_NO, REFUSED},
    [PB_ERROR_RESTARTING] = {"Busy", PB_RETRY_AT_ONCE, REFUSED},
    [PB_ERROR_UNREACHABLE] = {"Failed", PB_RETRY_LATER, REFUSED},

    [PB_ERROR_POLICY_DENIED] = {"AccessDenied", PB_RETRY_NO, REFUSED, "policy-denied",
                                PB_JOB_DENIED},
    [PB_ERROR_ACCOUNT_DENIED] = {"AccessDenied", PB_RETRY_NO, REFUSED, "account-denied",
                                 PB_JOB_DENIED},
    [PB_ERROR_APPROVAL_REQUIRED] = {"AccessDenied", PB_RETRY_NO, REFUSED, "approval-required",
                                    PB_JOB_DENIED},
    [PB_ERROR_APPROVAL_REFUSED] = {"AccessDenied", PB_RETRY_NO, REFUSED, "approval-refused",
                                   PB_JOB_DENIED},
    [PB_ERROR_APPROVAL_TIMEOUT] = {"AccessDenied", PB_RETRY_LATER, REFUSED, "approval-timeout",
                                   PB_JOB_DENIED},
    [PB_ERROR_POLKIT_UNAVAILABLE] = {"Failed", PB_RETRY_LATER, REFUSED, "polkit-unavailable",
                                     PB_JOB_FAILED},
    [PB_ERROR_ESCALATOR_FAILED] = {"Failed", PB_RETRY_NO, REFUSED, "escalator-failed",
                                   PB_JOB_FAILED},
    [PB_ERROR_LIMITS_FAILED] = {"Failed", PB_RETRY_NO, REFUSED, "limits-failed", PB_JOB_FAILED},
    [PB_ERROR_AUDIT_FAILED] = {"Failed", PB_RETRY_NO, REFUSED, "audit-failed", PB_JOB_FAILED},
    [PB_ERROR_STORE_FAILED] = {"Failed", PB_RETRY_NO, REFUSED, "store-failed", PB_JOB_FAILED},
    [PB_ERROR_CANCELLED] = {"Failed", PB_RETRY_NO, CANCELLED, "cancelled", PB_JOB_CANCELLED},
    [PB_ERROR_REQUESTER_LEFT] = {"Failed", PB_RETRY_LATER, CANCELLED, "requester-left",
                                 PB_JOB_CANCELLED},
    [PB_ERROR_TIMED_OUT] = {"Failed", PB_RETRY_NO, PB_STATUS_TIMED_OUT, "timed-out",
                            PB_JOB_TIMED_OUT},
    [PB_ERROR_INTERRUPTED] = {"Failed", PB_RETRY_NO, REFUSED, "interrupted", PB_JOB_INTERRUPTED},
    [PB_ERROR_VALUE_FAILED] = {"Failed", PB_RETRY_NO, REFUSED, "value-failed", PB_JOB_FAILED},
    [PB_ERROR_LATER_REFUSED] = {"AccessDenied", PB_RETRY_NO, REFUSED, "later-refused",
                                PB_JOB_FAILED},
    [PB_ERROR_COPY_FAILED] = {"Failed", PB_RETRY_NO, REFUSED, "copy-failed", PB_JOB_FAILED},
    [PB_ERROR_UNCONFIRMED] = {"Failed", PB_RETRY_NO, PB_STATUS_TIMED_OUT, "unconfirmed",
                              PB_JOB_TIMED_OUT},
};

GQuark pb_error_quark(void)
{
    return g_quark_from_static_string("planbroker-error");
}

const PbErrorInfo *pb_error_get_info(PbError code)
{
    return &ERRORS[code];
}

PbError pb_error_get_code(const GError *error)
{
    if (!error)
        return PB_ERROR_NONE;
    return error->domain == PB_ERROR ? (PbError)error->code : PB_ERROR_FAILED;
}

PbError pb_error_from_name(const char *name)
{
    for (PbError code = 0; code < PB_ERROR_COUNT; code++) {
        if (g_strcmp0(name, ERRORS[code].name) == 0)
            return code;
    }
    return PB_ERROR_FAILED;
}

char *pb_error_to_bus_name(const GError *error)
{
    if (error->domain == G_DBUS_ERROR)
        return g_dbus_error_encode_gerror(error);
    return g_strconcat(PB_BUS_ERRORS, ERRORS[pb_error_get_code(error)].bus_name, NULL);
}

PbError pb_error_from_bus_name(const char *name)
{
    if (!name || !g_str_has_prefix(name, PB_BUS_ERRORS))
        return PB_ERROR_NONE;
    for (PbError code = 0; code < PB_ERROR_COUNT; code++) {
        if (g_strcmp0(name + strlen(PB_BUS_ERRORS), ERRORS[code].bus_name) == 0)
            return code;
    }
    return PB_ERROR_FAILED;
}

gboolean pb_fail(GError **error, PbError code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PB_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean pb_fail_errno(GError **error, const char *what)
{
    return pb_fail(error, PB_ERROR_FAILED, "cannot %s: %s", what, g_strerror(errno));
}
