/* The broker's and polkit's names on the system bus. */
#pragma once

#define PB_BUS_NAME "org.planbroker.Broker1" /* its interface too */
#define PB_BUS_PATH "/org/planbroker/Broker1"
#define PB_BUS_JOBS PB_BUS_PATH "/jobs/" /* before a job's id */
#define PB_BUS_JOB_INTERFACE "org.planbroker.Job1"
#define PB_BUS_ERRORS "org.planbroker.Error."

/* With a uid: the name that this user's review window owns. */
#define PB_WINDOW_NAME_FORMAT "org.planbroker.Window.u%u"

#define PB_REVIEW_ACTION "org.planbroker.review-jobs"

#define PB_POLKIT_NAME "org.freedesktop.PolicyKit1"
#define PB_POLKIT_PATH "/org/freedesktop/PolicyKit1/Authority"
#define PB_POLKIT_INTERFACE PB_POLKIT_NAME ".Authority"
