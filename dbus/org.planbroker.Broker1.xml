<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
 "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    org.planbroker.Broker1:
    @short_description: Checks and runs plans

    The object /org/planbroker/Broker1 of the name org.planbroker.Broker1 on the system bus.
    Requests, previews and results are JSON text. Errors are org.planbroker.Error. followed by
    InvalidRequest, LimitExceeded, Busy, IdConflict, NotFound, AccessDenied or Failed. A denied
    plan is a result, not an error. The one signal has no content.

    A running job may have a later question, about steps that were filled in with values. Its state
    stays "running", and its result has "approval", with the question's number and digest. It then
    counts as pending for every method here but Withdraw. polkit needs the requester on the bus: a
    job whose caller has left has "approval" without a question, until the same user calls Wait,
    Watch or Ask on it, or retries it.

    The broker holds back replies to a user whose earlier replies lie unread, and learns that
    they were read from an answered org.freedesktop.DBus.Peer.Ping. D-Bus libraries answer it
    for any connection that processes its messages.
  -->
  <interface name="org.planbroker.Broker1">
    <!--
      Check:
      @request: The request.
      @preview: The rendering, the digest and what policy says of each step.

      Runs nothing and asks nobody.
    -->
    <method name="Check">
      <arg name="request" type="s" direction="in"/>
      <arg name="preview" type="s" direction="out"/>
    </method>
    <!--
      Execute:
      @request: The request.
      @result: The final result.

      Answers when the job has ended. Call it without a timeout: a person may take minutes.
    -->
    <method name="Execute">
      <arg name="request" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <!--
      Submit:
      @request: The request.
      @job: The job's object.

      Answers once policy is checked, without waiting for a person. A pending job without an id
      ends when its requester leaves the bus.
    -->
    <method name="Submit">
      <arg name="request" type="s" direction="in"/>
      <arg name="job" type="o" direction="out"/>
    </method>
    <!--
      Stream:
      @request: The request.
      @job: The job's object.
      @stdin: For writing to the steps that read from the requester. Closing it ends their input.
      @stdout: For reading the plan's standard output.
      @stderr: For reading the plan's standard error.

      Submit, with streams to the plan. Each is a Unix stream socket that works in one direction,
      since SELinux lets no pipe cross the bus; the steps themselves have pipes. A slow reader slows
      the step; one that closes does not stop it. The outputs close after the job's last byte. A
      retry under the same id gets the kept output from its start, and takes the earlier caller's
      place.

      A caller that dies closes stdin too, and the steps take what came for the whole. StreamWith
      tells the two apart.
    -->
    <method name="Stream">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="request" type="s" direction="in"/>
      <arg name="job" type="o" direction="out"/>
      <arg name="stdin" type="h" direction="out"/>
      <arg name="stdout" type="h" direction="out"/>
      <arg name="stderr" type="h" direction="out"/>
    </method>
    <!--
      StreamWith:
      @request: The request.
      @options: Any of those below, each at most once.
      @job: The job's object.
      @stdin: For writing frames to the steps that read from the requester, and reading counts.
      @stdout: For reading the plan's standard output.
      @stderr: For reading the plan's standard error.

      Stream, with input that cannot end by accident. A frame is a length of 32 bits and that many
      bytes; a length of 0 ends the input. A count has 64 bits, and says how many bytes the steps
      have read in all. One comes whenever they have read every frame so far, and a last one, if
      there is news, before the broker closes the socket. Both numbers are big-endian.

      If the socket closes before the input has ended, the steps see no end of it, and the job is
      stopped as requester-left: at the latest when they have read what came. With
      "incidental-input" it is stopped only then, and only if something came, so a plan that reads
      nothing runs on. A pending job with an id waits for a retry, whose input takes the place of
      the earlier one. If a plan that reads is approved while its caller is not on the bus, the job
      ends as requester-left and no step starts.

      With "joined-output" the steps' standard error is their standard output, as after 2>&1, and
      is kept as that; the result then has joined_output. The options are no part of the request.
      Those of the last caller before the job runs hold.

      In a request with "terminal", the input is what is typed, and its end is one Ctrl-D. The
      terminal's output is the job's stdout. "window=ROWSxCOLUMNS" gives its size, which is otherwise
      24x80. With "piped-stderr" the steps' standard error is a pipe as usual. With "piped-stdout"
      their standard output is, and the terminal's output is the job's stderr.
    -->
    <method name="StreamWith">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="request" type="s" direction="in"/>
      <arg name="options" type="as" direction="in"/>
      <arg name="job" type="o" direction="out"/>
      <arg name="stdin" type="h" direction="out"/>
      <arg name="stdout" type="h" direction="out"/>
      <arg name="stderr" type="h" direction="out"/>
    </method>
    <!--
      Find:
      @id: A request's id.
      @source: Its source.
      @job: The caller's own job with both; NotFound if there is none.

      For a retry whose request cannot be made again. Execute, Submit, Stream and StreamWith take
      an object with only the members id and source in place of a request: it joins that job, or
      is NotFound.
    -->
    <method name="Find">
      <arg name="id" type="s" direction="in"/>
      <arg name="source" type="s" direction="in"/>
      <arg name="job" type="o" direction="out"/>
    </method>
    <!--
      ListJobs:
      @jobs: The jobs that the caller may see, oldest first.
    -->
    <method name="ListJobs">
      <arg name="jobs" type="ao" direction="out"/>
    </method>
    <!--
      Watch:
      @cursor: What the last Watch gave, or "".
      @milliseconds: The longest time to wait.
      @jobs: The pending jobs that the caller may see, oldest first.
      @next: The cursor for the next call.

      Answers when those jobs, or their questions, are not what they were at the cursor, or the
      time is up. A change between two calls ends the second at once, and so does a new daemon. A
      waiting call keeps the daemon running.
    -->
    <method name="Watch">
      <arg name="cursor" type="s" direction="in"/>
      <arg name="milliseconds" type="u" direction="in"/>
      <arg name="jobs" type="ao" direction="out"/>
      <arg name="next" type="s" direction="out"/>
    </method>
    <!--
      PendingChanged:

      Some user's job has begun or ceased to wait for a person; Watch tells the caller of those that
      it may see. A listener does not keep the daemon running. Changes within 0.1 s share one
      signal, which follows the last of them; the gap grows by 1 ms with every ten signals that a
      daemon has sent. A daemon that is killed sends none for the jobs that it loses.
    -->
    <signal name="PendingChanged"/>
    <!--
      WaitPending:
      @known: The pending jobs that the caller knows of.
      @jobs: The pending jobs that the caller may see, oldest first.

      Answers when the two sets differ.
    -->
    <method name="WaitPending">
      <arg name="known" type="ao" direction="in"/>
      <arg name="jobs" type="ao" direction="out"/>
    </method>
    <!--
      Review:
      @granted: Whether this connection may now see, deny and cancel other users' jobs.

      Authenticates the caller for org.planbroker.review-jobs. The grant lasts as long as the
      connection. The other methods check that action too, but never prompt for it.
    -->
    <method name="Review">
      <arg name="granted" type="b" direction="out"/>
    </method>
    <!--
      OpenSession:
      @outcome: "opened"; "refused", if the authentication failed; or "unavailable", if a rule or
        the configuration allows the caller no session.

      Authenticates the caller for org.planbroker.approve-session. While the session lasts, Approve
      on this connection takes no password for another user's job. It also does what Review does,
      unless a rule denies that.
    -->
    <method name="OpenSession">
      <arg name="outcome" type="s" direction="out"/>
    </method>
    <!--
      GetSession:
      @seconds: How long this connection's session lasts unless it approves or denies something; 0
        without one.
    -->
    <method name="GetSession">
      <arg name="seconds" type="u" direction="out"/>
    </method>
    <!--
      CloseSession:

      Ends this connection's session. It can still see and deny what it could.
    -->
    <method name="CloseSession"/>
    <!--
      ListGrants:
      @jobs: The grants in force that the caller has, gave or may review, oldest first.

      A grant is the job of a request with the member grant. Cancel revokes it.
    -->
    <method name="ListGrants">
      <arg name="jobs" type="ao" direction="out"/>
    </method>
    <!--
      History:
      @filter: An object that may have "paths", "states", "user", "since" and "limit".
      @history: An object with the "jobs" that match, newest first, each as a part of its result.

      It lists the caller's jobs, or with review-jobs everyone's. See planbroker-plan(5).
    -->
    <method name="History">
      <arg name="filter" type="s" direction="in"/>
      <arg name="history" type="s" direction="out"/>
    </method>
    <!--
      Follow:
      @milliseconds: The longest time to wait.
      @news: An object with "events", and the count of those that were "missed".

      Gives the audit's lines about jobs since this connection's last call; the first call begins
      the feed. An event has time, event, job, requester_uid, message and, under a grant or about
      one, grant. The caller gets those of their own jobs and of the grants that they gave, and
      with review-jobs all. A message is cut after 2000 characters, 256 KiB are kept between two
      calls, and a user can have 8 feeds.
    -->
    <method name="Follow">
      <arg name="milliseconds" type="u" direction="in"/>
      <arg name="news" type="s" direction="out"/>
    </method>
    <!--
      GetEscalator:
      @escalator: "sudo" or "pkexec": what starts the helpers now.
      @obstacle: A sentence that names a setting of sudo's which breaks the helpers, or "".
      @mend: What turns that setting off for the broker, or "".

      The broker learns of an obstacle when a job meets it.
    -->
    <method name="GetEscalator">
      <arg name="escalator" type="s" direction="out"/>
      <arg name="obstacle" type="s" direction="out"/>
      <arg name="mend" type="s" direction="out"/>
    </method>
  </interface>

  <!--
    org.planbroker.Job1:
    @short_description: One plan on its way

    The object /org/planbroker/Broker1/jobs/ID. A job that the caller may not see is NotFound.
  -->
  <interface name="org.planbroker.Job1">
    <!--
      Watch:
      @cursor: What the last Watch of this job gave, or "".
      @topics: What else ends the wait: "steps", "output", both or none.
      @milliseconds: The longest time to wait; 0 only reads.
      @result: The result so far.
      @next: The cursor for the next call.

      Answers when the job's state, its question or its way of approval has changed since the
      cursor, or the time is up. A change between two calls ends the second at once, and so does a
      job that has ended. News of a topic is gathered for 0.1 s.
    -->
    <method name="Watch">
      <arg name="cursor" type="s" direction="in"/>
      <arg name="topics" type="as" direction="in"/>
      <arg name="milliseconds" type="u" direction="in"/>
      <arg name="result" type="s" direction="out"/>
      <arg name="next" type="s" direction="out"/>
    </method>
    <!--
      Wait:
      @milliseconds: The longest time to wait; 0 only reads.
      @result: The result so far.

      Answers when the job's state, its question or its way of approval changes, or the time is up.
      For a job that has ended it answers at once. It misses a change just before the call, which
      Watch does not.
    -->
    <method name="Wait">
      <arg name="milliseconds" type="u" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <!--
      Describe:
      @preview: What Check gave for the job's request, or the preview of its later question.

      That has the member question and a digest of its own. Its steps and files are the filled-in
      ones; its text goes on with the whole plan, and marks what has run.
    -->
    <method name="Describe">
      <arg name="preview" type="s" direction="out"/>
    </method>
    <!--
      ReadOutput:
      @stream: "stdout" or "stderr".
      @offset: The position in the stream as the plan wrote it.
      @length: The most bytes wanted; one call gives at most 1 MiB.
      @bytes: The exact bytes; none at the present end of the stream.

      A read stops where the dropped middle of a long stream begins. A read that begins inside
      it is NotFound; the result's stdout_dropped or stderr_dropped says where it ends.
    -->
    <method name="ReadOutput">
      <arg name="stream" type="s" direction="in"/>
      <arg name="offset" type="t" direction="in"/>
      <arg name="length" type="u" direction="in"/>
      <arg name="bytes" type="ay" direction="out">
        <annotation name="org.gtk.GDBus.C.ForceGVariant" value="true"/>
      </arg>
    </method>
    <!--
      Cancel:

      Withdraws a pending job, or ends the processes of a running one. It answers at once; Wait
      tells when the job has ended. Steps of an interrupted job may still run: it then answers once
      they are gone, and the job has become cancelled. It does nothing to any other job that has
      ended. On a grant it revokes that, and cancels the jobs that it has covered.
    -->
    <method name="Cancel"/>
    <!--
      Interrupt:
      @signal: "INT", "HUP" or "QUIT".

      Cancel, for the caller's own job, where the running steps get that signal instead of SIGTERM.
    -->
    <method name="Interrupt">
      <arg name="signal" type="s" direction="in"/>
    </method>
    <!--
      Resize:
      @rows: The height of the window.
      @columns: Its width. If either is 0, nothing changes.

      Sets the size of the terminal of the caller's own job, for the running step and later ones.
    -->
    <method name="Resize">
      <arg name="rows" type="q" direction="in"/>
      <arg name="columns" type="q" direction="in"/>
    </method>
    <!--
      Resume:

      Continues a step that has stopped on its terminal, as by Ctrl-Z. Until then the result has
      "suspended", whose coming and going count as changes of the state. The plan's time runs on.
    -->
    <method name="Resume"/>
    <!--
      Withdraw:
      @withdrawn: Whether the job was pending, and is now cancelled.

      Cancels the job only if it has not begun to run.
    -->
    <method name="Withdraw">
      <arg name="withdrawn" type="b" direction="out"/>
    </method>
    <!--
      Changes:
      @prompt: Whether polkit may ask for the password that read-changes takes.
      @changes: An object with the "files" that the job changed, and the plan that would "undo" that.

      Without read-changes, it leaves out what the caller could not have read. With @prompt it then
      fails with AccessDenied instead. See planbroker-plan(5).
    -->
    <method name="Changes">
      <arg name="prompt" type="b" direction="in"/>
      <arg name="changes" type="s" direction="out"/>
    </method>
    <!--
      Confirm:

      Lets the changes of a job that waits for this stay. It is for the job's own user, and root.
    -->
    <method name="Confirm"/>
    <!--
      Ask:

      Puts the question about the caller's own pending job again, for a caller that has started
      a polkit agent meanwhile. That agent gets it even where a review window would. It answers at
      once.
    -->
    <method name="Ask"/>
    <!--
      Approve:
      @digest: The digest of the preview that the approver read. Each question has its own.

      Authenticates the caller through polkit and PAM, then starts the pending job, or lets it go
      on. A failed authentication is AccessDenied, and leaves the job pending. Another digest, or a
      job that is not pending, is InvalidRequest.
    -->
    <method name="Approve">
      <arg name="digest" type="s" direction="in"/>
    </method>
    <!--
      OfferGrant:
      @seconds: How long the grant is to last; 0 is the default.
      @grant: Its job.

      Requests a grant for the user of this pending job: for the plan's identities, and for plain
      steps. It opens no dialog, and is approved like any other. Once in force, it lets this job run
      too, if it covers it.
    -->
    <method name="OfferGrant">
      <arg name="seconds" type="u" direction="in"/>
      <arg name="grant" type="o" direction="out"/>
    </method>
    <!--
      Deny:
      @reason: A sentence for the requester, of at most 500 characters; may be empty.

      Ends a pending job as denied. At a later question it fails as later-refused instead, and its
      cleanups run.
    -->
    <method name="Deny">
      <arg name="reason" type="s" direction="in"/>
    </method>
  </interface>
</node>
