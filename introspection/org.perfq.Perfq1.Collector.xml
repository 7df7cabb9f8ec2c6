<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<node>
  <!--
    org.perfq.Perfq1.Collector:
    @short_description: What libperfq calls

    On `/org/perfq/Perfq1`. Monitors have no use for it. An application is its bus connection: it
    exports nothing, speaks only for itself, and is gone when the connection closes. Both sides
    ignore keys that they do not know, since their versions may differ.

    A `state` has any of these keys; one that is absent has not changed.

    `enabled` (b), `event-list` (s), `sample-every` (u): the settings in force.

    `events` (aa{sv}), `settings-error` (s), `descriptors` (u), `dropped` (t): as `EventStatus`,
    `SettingsError`, `Descriptors` and `ResultsDropped` of `org.perfq.Perfq1.App`.

    `applied` (t): the `serial` of the last settings that it has dealt with. `probed` (aa{sv}):
    the answer to `probe`, as from `ProbeEvents`.

    `pids` (au): its living processes, by the numbers of its own pid namespace; 0 for one that has
    none there.

    `running` (aa{sv}): the answer to `list-running`, with each query's `name` (s), `id` (t),
    `age-ns` (t), and the `pid` (u) and `thread-id` (u) of its own pid namespace.
    `running-incomplete` (b): there may be more.

    `sync` (b): somebody is waiting, so the properties are to be current before the reply.

    `settings` have `serial` (t), which rises with each; `generation` (t), which dates the root's
    settings; and any of `reset` (b), which applies first, `enabled` (b), `event-list` (s),
    `sample-every` (u), `probe` (b) and `list-running` (b).
  -->
  <interface name="org.perfq.Perfq1.Collector">
    <!--
      Register:
      @name: The application's name; cut at 255 bytes.
      @format: The version of the records that it will submit. There are 1 and 2.
      @state: Its whole state, with `library-version` (s) and `list-version` (u), which is 2.
        Without the latter, it is sent only the events that the first release knows. One that has been registered before
        adds `delivered` (t), its count so far; `dropped-before` (t), the part of `dropped` that it
        has reported already; and the last `generation` (t) that it saw.
      @app: Its object.
      @settings: What the root has been given since that generation. If the service still knows
        the caller, also `delivered` (t), which tells whether an unanswered batch arrived.

      From format 2 the state also has `pid` (u), the caller's own in its namespace, and `instance`
      (t), a random number by which the service knows an application on a later connection.

      Fails with `UnsupportedFormat`, or with `LimitExceeded` past 1,024 applications, or 256 of
      one user other than the superuser and the service's own. An application calls it again
      whenever the bus name changes owner. One that is refused is listed in `RefusedApps` of
      `org.perfq.Perfq1.Results`.
    -->
    <method name="Register">
      <arg name="name" type="s" direction="in"/>
      <arg name="format" type="u" direction="in"/>
      <arg name="state" type="a{sv}" direction="in"/>
      <arg name="app" type="o" direction="out"/>
      <arg name="settings" type="a{sv}" direction="out"/>
    </method>

    <!--
      Submit:
      @state: What has changed.
      @records: Results, laid out as in `introspection/perfq-batch.h`; 1 MiB at most.

      An application waits for the reply before it submits again. A malformed batch is refused
      whole with `InvalidArgument`; a caller that has not registered gets `NotFound`. After
      `LimitExceeded` the service was busy, and the batch may be sent again.
    -->
    <method name="Submit">
      <arg name="state" type="a{sv}" direction="in"/>
      <arg name="records" type="ay" direction="in">
        <annotation name="org.gtk.GDBus.C.ForceGVariant" value="true"/>
      </arg>
    </method>

    <!--
      Configure:
      @settings: What to change.

      Sent to one application, which answers with `applied` in its next `Submit`.
    -->
    <signal name="Configure">
      <arg name="settings" type="a{sv}"/>
    </signal>
  </interface>
</node>
