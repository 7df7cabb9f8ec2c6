<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<node>
  <!--
    org.perfq.Perfq1.Results:
    @short_description: What queries cost

    On `/org/perfq/Perfq1`. People and scripts watch `QueryFinished`; programs that want every
    result call `Subscribe`; `GetStatistics` has the sums.

    Values are raw counts: a count times its event's scale is in its unit, which is empty for a
    plain count. A query's self value is its own work, and its total includes its children, so
    sums across names use self values. A machine-wide value is not the query's own, and is never to
    be added across queries. Times are nanoseconds, and dates count from the Unix epoch. An id is
    unique within its process. A child's result may come before or after its parent's.

    A status is a word, or in columns a number: 0 `counted`, 1 `scaled`, 2 `partial`,
    3 `not-counted`, 4 `unsupported`, 5 `denied`, 6 `no-descriptors`. Only the first three come
    with a value. Flags are words, or in columns bits: 1 `user-only`, 2 `machine-wide`,
    4 `stand-in`. Coverage is the part of the time, from 0 to 1, for which an event was counting.

    Dictionaries that the service sends may gain keys, and there may come to be more flags, kinds of
    event, and statuses that have no value.

    An option that the service does not know, or of the wrong type, is refused with
    `InvalidArgument`. An integer option may have any integer type.

    These filters are options of `Subscribe`, `GetStatistics`, `GetStatisticsTable`,
    `ResetStatistics` and `ListRunningQueries`. All that are given must match.

    `app` (s): the application's name. `uid` (u): its user.

    `name` (s): the query's whole name, in which `*` matches any text and `?` one character.

    Reading other users' results needs the polkit action `org.perfq.Perfq1.read`, unless the
    caller is the superuser or the service's own user. A caller without it gets its own results,
    and `own-only` (b) is true in the reply's `info`; if its filter names another user, or another
    user's process, it gets `NotAuthorized`. With its own `uid` as a filter, polkit is not asked.
  -->
  <interface name="org.perfq.Perfq1.Results">
    <!--
      QueryFinished:
      @app: The application's name.
      @name: The query's name.
      @wall_ns: How long it was open.
      @values: The total of each event that has a number.
      @details: The rest of the result.

      Broadcast for every result, up to 1,000 a second; `SignalsNotSent` counts the others. Never
      sent on the system bus, where anybody could read it, nor by a service that was told not to.
      Signals keep the order in which their results arrived, but give way to other work, so one may
      come after its application has gone. The details are:

      `id` (t), `parent-id` (t; 0 for a root), `pid` (u), `uid` (u), `start-ns` (t),
      `sample-every` (u).

      `status` (a{ss}): of every event's total. `self` (a{st}): the self values that exist.

      The rest are absent when they would be empty.

      `self-status` (a{ss}): where it differs from the total's.

      `coverage` (a{sd}): of the totals that have a number and less than full coverage.

      `flags` (a{sas}), `labels` (a{ss}), `metrics` (a{sd}; derived from the totals).

      `threads` (a(ia{st})): each thread's id and its part of the self values, if there were
      several. `thread-id` (i): the thread, if there was one.
    -->
    <signal name="QueryFinished">
      <arg name="app" type="s"/>
      <arg name="name" type="s"/>
      <arg name="wall_ns" type="t"/>
      <arg name="values" type="a{st}"/>
      <arg name="details" type="a{sv}"/>
    </signal>

    <!--
      Subscribe:
      @options: The filters above, and `pid` (u); `min-wall-ns` (t); `min-values` (a{st}, or a{sv}
        of integers), which each named event's total must reach, in any spelling of its name.
      @subscription: Its number, which only this connection can use.
      @info: `own-only` (b).

      Sends the caller a `Batch` with the matching results that arrive from now on. The
      subscription ends with `Unsubscribe`, with the caller's connection, or when the bus name
      changes owner: then subscribe again. The caller's authority is checked only now.

      Fails with `LimitExceeded` past 64 subscriptions, or 16 of one user other than the superuser
      and the service's own.
    -->
    <method name="Subscribe">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="subscription" type="u" direction="out"/>
      <arg name="info" type="a{sv}" direction="out"/>
    </method>

    <!--
      Acknowledge:
      @subscription: From `Subscribe`.

      Says that the last `Batch` has been dealt with, so that the next may come. Until then up to
      8 MiB of results wait, less when there are several subscriptions, and later ones are dropped
      and counted. The caller need not ask for a reply.
    -->
    <method name="Acknowledge">
      <arg name="subscription" type="u" direction="in"/>
    </method>

    <!--
      Unsubscribe:
      @subscription: From `Subscribe`.
    -->
    <method name="Unsubscribe">
      <arg name="subscription" type="u" direction="in"/>
    </method>

    <!--
      Batch:
      @subscription: From `Subscribe`.
      @dropped: The matching results that this subscription has lost since it began.
      @tables: The results; about 256 KiB at most, and maybe none.

      Sent to the subscriber alone, after the reply to `Subscribe`. Any peer can send a signal to a
      connection, so check that its sender owns the bus name.

      A table holds N results of one process with one list of E events, as columns.

      For the table: `app` (s), `app-path` (o), `pid` (u), `uid` (u); `events` (as), `units` (as)
      and `scales` (ad), of length E; `strings` (as), which other columns index.

      Of length N: `name` (au; an index of `strings`), `id` (at), `parent-id` (at; 0 for a root),
      `start-ns` (at), `wall-ns` (at), `sample-every` (au), `n-labels` (au), `n-threads` (au).

      Of length N × E, with event e of result n at n × E + e: `total` (at), `total-status` (ay),
      `self` (at), `self-status` (ay), `flags` (ay), `total-coverage` (ad), `self-coverage` (ad).
      A cell whose status has no value holds 2⁶⁴ − 1. The two coverage columns are absent when
      every value in the table has full coverage.

      `labels` (au): for each label of each result in turn, its key and its value, as indexes of
      `strings`.

      `thread-id` (ai): each thread of each result in turn. Id 0 stands for all past the 255th.

      `thread-values` (at), `thread-status` (ay): E cells for each thread in turn of the results
      that have more than one. A lone thread's part is the self value.
    -->
    <signal name="Batch">
      <arg name="subscription" type="u"/>
      <arg name="dropped" type="t"/>
      <arg name="tables" type="aa{sv}"/>
    </signal>

    <!--
      GetStatistics:
      @options: The filters above, and `cursor` (t) to go on from an earlier reply.
      @rows: One for each user, application name and query name, oldest first.
      @info: `cursor` (t), present only if there are more rows: call again with it. `since-ns` (t),
        when the service started or was last reset whole. `bucket-bounds-ns` (at). `own-only` (b).

      Each page has its rows as they were at that call. The authority that a connection had for the
      first page holds for one pass forward through the rest, and for a minute at most. polkit is
      asked again after that, or for a page that has been read, so check `own-only` on each.

      Rows outlive their applications. Past 10,000 rows or 24 MiB, or 7,500 rows of one user other
      than the superuser and the service's own, new names go to one row for each application, named
      `(other)`; past 1,000 of those, to one for each user, whose `app` is `(other)` too. A row
      keeps 128 events at most. Sums stop at 2⁶⁴ − 1. A row has:

      `app` (s), `uid` (u), `name` (s), `overflow` (b; whether it is such a row).

      `count` (t): its results. `estimated-count` (t): the queries that they stand for, given
      sampling. `first-ns`, `last-ns` (t): when the earliest and the latest began.

      `wall-sum-ns`, `wall-min-ns`, `wall-max-ns` (t); `wall-p50-ns`, `wall-p95-ns`, `wall-p99-ns`
      (t), by nearest rank: within 2%, and exact at the first rank and the last. `wall-buckets`
      (at): for each of `bucket-bounds-ns`, how many results took that long or less.

      `events` (as): those that have had a number. These arrays run parallel to it: `units` (as),
      `scales` (ad), `flags` (ay; all that were seen); `total-count` (at; the results that had a
      number), `total-sum` (at), `total-mean` (ad), `total-max` (at); `self-count`, `self-sum`,
      `self-mean` and `self-max` likewise, but where `self-count` is 0 they mean nothing, and the
      mean is NaN; `scaled-count` and `partial-count` (at; the totals with that status).

      `missing` (a{ss}): the latest status of each event that has never had a number.

      `metrics` (a{sd}): derived from the totals of the results that had all of a metric's inputs,
      none of them partial.
    -->
    <method name="GetStatistics">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="rows" type="aa{sv}" direction="out"/>
      <arg name="info" type="a{sv}" direction="out"/>
    </method>

    <!--
      GetStatisticsTable:
      @options: As for `GetStatistics`.
      @table: The same rows, as columns.
      @info: As for `GetStatistics`.

      For programs that read many rows, since columns cost both sides far less. Paging and authority
      are those of `GetStatistics`, and a cursor from either method serves both. Version 0.1 of the
      service lacks this one. A table of N rows has:

      `strings` (as), which other columns index. `name` (ay): each row's in turn, as UTF-8 and a
      NUL.

      Of length N: `app` (au; an index of `strings`), `uid` (au), `overflow` (ay; 0 or 1); `count`,
      `estimated-count`, `first-ns`, `last-ns`, `wall-sum-ns`, `wall-min-ns`, `wall-max-ns`,
      `wall-p50-ns`, `wall-p95-ns`, `wall-p99-ns` (at); `first-bucket`, `n-buckets`, `n-events`,
      `n-missing`, `n-metrics` (au).

      The other columns have, for each row in turn, as many cells as one of those counts says.

      `n-buckets`: `buckets` (at), for the bounds from index `first-bucket` of `bucket-bounds-ns`
      on. Each is how many results took that long or less, but longer than the bound before. The
      buckets that are left out are empty.

      `n-events`, for the events that have had a number: `events` and `units` (au; indexes of
      `strings`), `scales` (ad), `flags` (ay); `total-count`, `total-sum`, `total-max`,
      `self-count`, `self-sum`, `self-max`, `scaled-count`, `partial-count` (at).

      `n-missing`, for those that never have: `missing` (au; indexes of `strings`) and
      `missing-status` (ay).

      `n-metrics`: `metrics` (au; indexes of `strings`) and `metric-values` (ad).
    -->
    <method name="GetStatisticsTable">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="table" type="a{sv}" direction="out"/>
      <arg name="info" type="a{sv}" direction="out"/>
    </method>

    <!--
      ResetStatistics:
      @options: The filters above.

      Removes the matching rows; the query log keeps its own. Needs the polkit action
      `org.perfq.Perfq1.control`, unless `uid` is the caller's.
    -->
    <method name="ResetStatistics">
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!--
      FlushLog:

      Returns once the query log has every result that the service had received, or at once if there
      is no log. It fails with `org.freedesktop.DBus.Error.IOError` if the log cannot be written.
      Anybody may call it, but only for the superuser and the service's own user is the next commit
      brought forward.
    -->
    <method name="FlushLog"/>

    <!--
      ListRunningQueries:
      @options: The filters above, and `pid` (u).
      @queries: One for each thread that is in a counted query, oldest first: `app` (s), `uid` (u),
        `pid` (u), `thread-id` (i), and the query's `id` (t), `name` (s) so far and `age-ns` (t).
      @info: `own-only` (b). `cut` (b): there were more than the 4,096 given. `gaps` (aa{sv}): the
        applications whose queries may be missing, each with `app` (s), `pid` (u) and `cause` (s).

      Asks the applications. A gap's cause is `no-answer` after two seconds, `old-library`, or
      `too-many` past 1,000 running queries or 4,096 threads. More causes may be added.
    -->
    <method name="ListRunningQueries">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="queries" type="aa{sv}" direction="out"/>
      <arg name="info" type="a{sv}" direction="out"/>
    </method>

    <!--
      ListApps:
      @options: None so far.
      @groups: The applications, with those that have the same name and settings together. Each has
        `name` (s), `paths` (ao), and for each of those its `Pid`, `Pids` and `Processes` in `pids`
        (au), `members` (aau) and `processes` (au); and `enabled` (b), `event-list` (s), `events`
        (as), `sample-every` (u) and `settings-error` (s) as in their objects' properties.

      With many applications this is far less than `GetManagedObjects`, which has every event's
      status.
    -->
    <method name="ListApps">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="groups" type="aa{sv}" direction="out"/>
    </method>

    <!--
      ListEvents:
      @options: `list` (s): describe the events of this list, and not the catalogue.
      @events: For each, `name` (s), `aliases` (as), `description` (s), `unit` (s), `scale` (d) and
        `kind` (s): `software`, `hardware`, `tracepoint`, `breakpoint`, `pmu`, `machine`, `rusage`,
        `procfs`, `tool` or `app`.

      The service opens no event. `EventStatus` of `org.perfq.Perfq1.App` says which ones work.
    -->
    <method name="ListEvents">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="events" type="aa{sv}" direction="out"/>
    </method>

    <!--
      ListPresets:
      @options: None so far.
      @presets: For each, `name` (s) and `events` (as).
    -->
    <method name="ListPresets">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="presets" type="aa{sv}" direction="out"/>
    </method>

    <!--
      ListMetrics:
      @options: None so far.
      @metrics: For each derived metric, `name` (s), `unit` (s) and `description` (s).
    -->
    <method name="ListMetrics">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="metrics" type="aa{sv}" direction="out"/>
    </method>

    <!-- Version: The service's version. -->
    <property name="Version" type="s" access="read"/>

    <!--
      ResultsReceived:

      The results that have arrived since the service started. This count and the next two are
      brought up to date four times a second, and whenever an application syncs. The log's counts
      follow its commits.
    -->
    <property name="ResultsReceived" type="t" access="read"/>

    <!-- ResultsDropped: Those that applications have reported lost, departed ones too. -->
    <property name="ResultsDropped" type="t" access="read"/>

    <!-- SignalsNotSent: The results for which there was no `QueryFinished`. -->
    <property name="SignalsNotSent" type="t" access="read"/>

    <!--
      RefusedApps:

      The applications whose last `Register` failed, the latest 32 at most, oldest first. One stays
      until it is taken, or for a minute after its connection has closed. Each has `name` (s),
      `pid` (u), `uid` (u), `last-ns` (t; when it last tried), `reason` (s; in words, with the way
      out) and `cause` (s): `app-limit`, `user-limit` or `format`. More causes may be added.
    -->
    <property name="RefusedApps" type="aa{sv}" access="read"/>

    <!-- LogPath: The query log's file; empty when there is no log. -->
    <property name="LogPath" type="s" access="read"/>

    <!-- LogRowsWritten: The rows committed to it since the service started. -->
    <property name="LogRowsWritten" type="t" access="read"/>

    <!-- LogRowsRateLimited: The rows left out by the rate limit; the log's totals have them. -->
    <property name="LogRowsRateLimited" type="t" access="read"/>

    <!-- LogRowsFailed: The rows that could not be written, or went with an emptied WAL. -->
    <property name="LogRowsFailed" type="t" access="read"/>

    <!-- LogError: Why rows cannot be written; empty while they can. -->
    <property name="LogError" type="s" access="read"/>
  </interface>
</node>
