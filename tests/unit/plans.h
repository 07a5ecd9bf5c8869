/* Requests and bound plans on an imaginary machine, for tests that do no I/O.
 *
 * alice asks. The other accounts are root, toor (also uid 0), planbroker, bob, postgres and
 * service. Every program exists, a bare name in /usr/bin, unless its name starts with "missing".
 * Files under /home and /tmp are changeable, and /usr/bin/link-to-NAME leads to NAME.
 *
 * A `format` is JSON written for pbt_json(): ' stands for " and ` for '. */
#pragma once

#include "base/error.h"
#include "plan/bound/plan.h"
#include "tests/system/repeat.h"

#define PBT_RUN "{'op':'run','argv':['true']}"

/* The administrator allows the variables TEST_*, LD_PRELOAD and http_proxy. */
PbRequest *pbt_plan_read(const char *text, gsize length, GError **error);
PbPlan *pbt_plan_bind(const char *text, gsize length, GError **error);

/* Takes `request`. */
PbPlan *pbt_plan_bind_request(PbRequest *request, GError **error);

/* These fail the test if the request is refused. */
PbPlan *pbt_plan(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* One step, from a command line that is quoted as for a shell. */
PbPlan *pbt_plan_command(const char *user, const char *directory, const char *line);
char *pbt_plan_render(const char *format, ...) G_GNUC_PRINTF(1, 2);
void pbt_plan_assert_valid(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* `message` is a pattern for the whole message, with * and ?. */
void pbt_plan_assert_invalid(const char *message, const char *format, ...) G_GNUC_PRINTF(2, 3);
void pbt_plan_assert_too_large(const char *message, const char *format, ...) G_GNUC_PRINTF(2, 3);
void pbt_assert_error(const GError *error, PbError code, const char *message);

/* UTF-8 with no hidden character, and with no newline unless `lines`. */
void pbt_assert_printable(const char *text, gboolean lines);
