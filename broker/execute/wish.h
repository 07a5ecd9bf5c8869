/* A template that the run has reached and filled in, and for which it wants a bound step or file.
 * The run makes none itself, so what starts is what its observer has had authorized. */
#pragma once

#include "execute/task.h"

/* For the observer. */

/* PbFilling. There are several only where they are checked before their time. */
const GPtrArray *pb_wish_get_fillings(const PbWish *wish);
gboolean pb_wish_is_for_cleanup(const PbWish *wish);
/* A cleanup that runs may not. */
gboolean pb_wish_may_ask(const PbWish *wish);
/* The fillings that may be wished for next. */
GPtrArray *pb_wish_foresee(const PbWish *wish);

/* Both free the wish. `index` is that of its first filling's step or file in `filled`. The
 * first refuses it after all if the run would keep too much. */
void pb_wish_grant(PbWish *wish, PbPlan *filled, guint index);
void pb_wish_refuse(PbWish *wish, const PbFault *fault);

/* For the order. */

/* Calls `go_on`, now or later, once the task has its step or file. Otherwise it ends the task. */
void pb_wish_fill(PbTask *task, void (*go_on)(PbTask *task));
/* The same, once what the task will want is decided, as far as that is known now. A finally's
 * cleanup can neither ask nor wait for a client. A pipe or a redirect would empty a file while the
 * step that is to fill it may still be refused. */
void pb_wish_early(PbTask *task, void (*go_on)(PbTask *task));
/* The same for a step or file whose diffs are out of date. It takes `diffs`, the new ones. */
void pb_wish_renew(PbTask *task, GPtrArray *diffs, void (*go_on)(PbTask *task));
/* Ends a task that has a wish. */
void pb_wish_withdraw(PbTask *task);
